"""SQL as a value that carries what it needs, and the user's own fragments of it."""
