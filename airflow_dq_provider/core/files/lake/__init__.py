"""Delta and Iceberg. Their libraries say which files and rows are live, and DuckDB reads those."""
