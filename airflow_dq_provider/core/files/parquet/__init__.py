"""Parquet, which has types of its own. Plain files and lake tables are both read through this."""
