from datetime import UTC, date, datetime, timedelta, timezone

from hypothesis import example, given
from hypothesis import strategies as st

from airflow_dq_provider.core.basics.spans import format_duration, read_duration
from airflow_dq_provider.core.basics.times import is_iso, read_moment
from airflow_dq_provider.core.config.arguments import attempt
from tests.core.strategies import made_of

offsets = st.integers(-14 * 60, 14 * 60).map(lambda minutes: timezone(timedelta(minutes=minutes)))
moments = st.datetimes(datetime(1, 1, 2), datetime(9999, 12, 30), timezones=st.none() | offsets)
amounts = st.integers(0, 100_000)


def in_utc(moment):
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


@given(moment=moments, separator=st.sampled_from("Tt "))
def test_any_iso_time_is_read_as_its_instant(moment, separator):
    assert read_moment(moment.isoformat(separator)) == in_utc(moment)


@given(st.dates())
def test_any_iso_date_stays_a_date(day):
    assert read_moment(day.isoformat()) == read_moment(day.isoformat().replace("-", "")) == day


@given(moment=moments, at=st.integers(0, 32), typo=made_of(*"019-T :.Z+٢", "", most=2))
@example(moment=datetime(2025, 1, 1, 2), at=10, typo="+")
@example(moment=datetime(1, 1, 2, tzinfo=timezone(timedelta(hours=1))), at=9, typo="1")
def test_a_mistyped_time_is_refused_or_read_as_it_stands(moment, at, typo):
    sound = moment.isoformat()
    text = (sound[:at] + typo + sound[at + 1 :]).strip()
    read = attempt(read_moment, text)
    if text == sound:
        assert read == in_utc(moment)
    elif read is not None:
        assert set(text) & set("T "), "with no separator, an offset was taken for the time of day"
        assert read == in_utc(datetime.fromisoformat(text))


@given(weeks=amounts, days=amounts, hours=amounts, minutes=amounts, millis=amounts)
def test_any_duration_is_read_in_each_spelling(weeks, days, hours, minutes, millis):
    duration = timedelta(weeks=weeks, days=days, hours=hours, minutes=minutes, milliseconds=millis)
    seconds = f"{millis / 1000:.3f}"
    assert read_duration(f"{weeks}w {days}d{hours} h {minutes}m {seconds}s") == duration
    assert read_duration(f"P{weeks}W{days}DT{hours}H{minutes}M{seconds}S") == duration
    assert read_duration(format_duration(duration)) == duration


@given(
    start=st.sampled_from(["", "P", "PT"]), text=made_of("1", "999999999999", ".5", *"dDhHmMsWT -", most=4)
)
@example(start="", text="999999999999d")
@example(start="", text="-1h")
@example(start="P", text="1M")
def test_any_other_duration_is_refused_or_survives_printing(start, text):
    duration = attempt(read_duration, start + text)
    if "-" in text or (start == "P" and "M" in text.partition("T")[0]):  # A month has no fixed length.
        assert duration is None
    elif duration is not None:
        assert read_duration(format_duration(duration)) == duration


@given(
    year=st.integers(0, 9999) | st.sampled_from([1900, 2000, 2024]),
    month=st.integers(0, 13),
    day=st.integers(27, 32),
)
@example(year=1900, month=2, day=29)
@example(year=2000, month=2, day=29)
def test_the_iso_pattern_admits_real_dates_only(year, month, day):
    text = f"{year:04}-{month:02}-{day:02}"
    assert bool(is_iso(text)) == bool(attempt(date.fromisoformat, text))
