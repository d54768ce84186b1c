"""Making a driver's error fit to show."""

from collections.abc import Sequence
from urllib.parse import quote, quote_plus


def first_line(error: BaseException) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0]


def scrub(text: str, secrets: Sequence[str]) -> str:
    """Remove each secret, raw or URL-encoded, and cut what is left to a readable length."""
    for secret in filter(None, secrets):
        for spelling in (secret, quote(secret, safe=""), quote(secret), quote_plus(secret)):
            text = text.replace(spelling, "***")
    return text[:500]
