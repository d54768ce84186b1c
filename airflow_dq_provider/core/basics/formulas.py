"""What a spreadsheet would run if it met it in a CSV file. An apostrophe before it makes it text."""

from airflow_dq_provider.core.basics.numbers import NUMBER_PATTERN

# Spreadsheets take the full-width forms of these signs for formulas too.
FORMULA_START = " *[=+\\-@\t\r\n\uff1d\uff0b\uff0d\uff20]"
FORMULA = f"(?!{NUMBER_PATTERN}$){FORMULA_START}"
"""For Python's own patterns. A negative number is no formula."""
