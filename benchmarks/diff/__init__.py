"""dataDiff between two PostgreSQL databases, beside reladiff. Run `python -m benchmarks.diff --help`."""
