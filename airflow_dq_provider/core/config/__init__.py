"""Validated arguments and options."""
