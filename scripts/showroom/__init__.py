"""A small shop's warehouse, with a month of checks behind it, for `make ui`."""
