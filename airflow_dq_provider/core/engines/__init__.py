"""For each engine a folder: its descriptor, a dialect that spells SQL and a session that runs it."""
