"""Names, numbers, times, zones and patterns: what needs no SQL and no table."""
