"""The parts of a ``Dialect``, each of which builds on the one before: statements, text, numbers, times."""
