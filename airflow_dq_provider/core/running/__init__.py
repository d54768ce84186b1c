"""A run from start to end: the source, the plan, the offending rows."""
