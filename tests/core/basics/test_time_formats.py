import re
from datetime import datetime

from hypothesis import given
from hypothesis import strategies as st

from airflow_dq_provider.core.basics.time_formats import TimeFormat


@given(
    moment=st.datetimes(datetime(1969, 1, 1), datetime(2068, 1, 1)),
    format=st.sampled_from(["%d.%m.%y %H:%M:%S.%f", "%B %d, %Y %I:%M%p", "%Y%m%d", "(%d|%b) %Y %%"]),
)
def test_formats_read_as_strptime_does(moment, format):
    text, steps = moment.strftime(format), TimeFormat(format)
    iso = text.upper()
    for pattern, replacement in steps.rewrites:
        iso = re.sub(pattern, replacement, iso)
    for word, digits in steps.words.items():
        iso = iso.replace(word, digits)
    assert datetime.fromisoformat(iso) == datetime.strptime(text, format)
