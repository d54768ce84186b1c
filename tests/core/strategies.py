"""What the property tests share.

Random text is nearly always refused, and a test that allows a refusal would then check nothing. So each
such test also has input that must be accepted.
"""

import pytest
from hypothesis import strategies as st

SQL_SYMBOLS = [*"'\"\\`;()\n\r%é #", "--", "/*", "*/", ":p", "$$", "{0}"]

on_each_database = pytest.mark.parametrize("database", ["sqlite", "duck", "postgres"])
"""Gives the name of a store's fixture."""


def made_of(*pieces, most=8):
    return st.lists(st.sampled_from(pieces), min_size=1, max_size=most).map("".join)


awkward_text = made_of(*SQL_SYMBOLS, "a", " OR 1=1")
