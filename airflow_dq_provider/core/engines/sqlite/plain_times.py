"""``dq_micros`` in SQLite's own functions, for statements that a person is to run without ours.

It is several times slower than the functions, so no check runs it.
"""

from airflow_dq_provider.core.sql.value import Sql, sql

_IS_DATE = "TYPEOF(t) = 'text' AND t >= '0001' AND SUBSTR(t, 1, 10) = DATE(SUBSTR(t, 1, 10), '+0 days')"
_IS_CLOCK = "SUBSTR(t, 11, 6) GLOB '[T ][0-2][0-9]:[0-5][0-9]' AND SUBSTR(t, 12, 2) < '24'"
_ARE_SECONDS = (
    "(s = '' OR s GLOB ':[0-5][0-9]'"
    " OR s GLOB ':[0-5][0-9].[0-9]*' AND LENGTH(s) < 14 AND SUBSTR(s, 5) NOT GLOB '*[:.]*')"
)
_IS_OFFSET = (
    "(z IN ('', 'Z') OR SUBSTR(z, 2, 2) < '16' AND (z GLOB '[+-][01][0-9]'"
    " OR z GLOB '[+-][01][0-9][0-5][0-9]' OR z GLOB '[+-][01][0-9]:[0-5][0-9]'))"
)
_OFFSET_MINUTES = "(SUBSTR(z, 1, 1) || 1) * (SUBSTR(z, 2, 2) * 60 + LTRIM(SUBSTR(z, 4), ':'))"
_MINUTES = f"SUBSTR(t, 12, 2) * 60 + SUBSTR(t, 15, 2) - {_OFFSET_MINUTES}"
_MICROS = (
    f"(STRFTIME('%s', SUBSTR(t, 1, 10)) + ({_MINUTES}) * 60 + SUBSTR(s, 2, 2)) * 1000000"
    " + SUBSTR(SUBSTR(s, 5) || '000000', 1, 6)"
)
_READING = (
    f"(SELECT {_MICROS} FROM (SELECT t, z, SUBSTR(t, 17, MAX(LENGTH(t) - 16 - LENGTH(z), 0)) AS s"
    " FROM (SELECT {0} AS t, LTRIM(SUBSTR({0}, 17), ':.0123456789') AS z))"
    f" WHERE {_IS_DATE} AND (LENGTH(t) = 10 OR {_IS_CLOCK} AND {_ARE_SECONDS} AND {_IS_OFFSET}))"
)


def plain_micros(text: Sql) -> Sql:
    """Microseconds since 1970 of ISO 8601 text, which is in UTC if it has no offset. NULL for other text."""
    return sql(_READING, text)
