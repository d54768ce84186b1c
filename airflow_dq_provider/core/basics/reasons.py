"""Making a driver's error fit to show."""

import re
from collections.abc import Sequence
from urllib.parse import quote, quote_plus

_TYPE = (
    "(?:u?(?:tiny|small|big|huge)?int(?:eger|8|16|32|64|128)?|(?:big)?numeric|number|decimal|real|float(?:64)?"
    "|double(?: precision)?|bool(?:ean)?|date(?:time)?|time(?:stamp)?(?: with(?:out)? time zone)?|interval"
    "|uuid|jsonb?|inet|money|bytea|blob|enum)"
)
# Each group can match only a few fixed phrases, so that whatever is shown of a message was written here.
_KNOWN_CAUSES = [
    rf"(invalid input (?:syntax|value) for (?:type )?{_TYPE}|invalid input syntax)",
    rf"""((?:could not|cannot|can't|failed to) (?:convert|cast|parse)(?: string| value)?)"""
    rf"(?:.*( (?:to|as|into) {_TYPE}))?",
    rf'(cannot be cast(?: to (?:{_TYPE}|"{_TYPE}"))?)',
    rf"((?:bad|incorrect|invalid|malformed) (?:{_TYPE}|string|utf-?8|unicode|array|argument))",
    rf"({_TYPE})(?: value)? .*( is not recognized)",
    rf"((?:{_TYPE} |date/time field |field )?(?:value )?(?:is )?out of range)",
    rf"((?:{_TYPE} )?(?:field )?overflow|too (?:big|long))",
    "(divi(?:sion|de) by zero|square root of a negative number|logarithm of (?:zero|a negative number))",
    "(more than one (?:row|element)|more than 1 row|multiple rows)",
    "(regular expression|JSON path|time ?zone|could not decode to UTF-8|invalid byte sequence)",
    "(no magic bytes|too small to be a Parquet file|conversion(?= from)|CSV (?:parse|conversion) error)",
    "(permission denied|access denied|insufficient privileges|not authorized|does not exist|not found)",
    "(out of memory|no space left|timed out|timeout|connection (?:refused|reset|closed|lost)|cancell?ed)",
    "(socket closed)",
    "((?:(?:not[- ]null|unique|primary key|foreign key|check|exclusion) )?constraint)",
    "(duplicate (?:key|entry)|cannot be null)",
]


def first_line(error: BaseException) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0]


def one_line(text: str) -> str:
    return " ".join(text.split())


def known_cause(message: str, code: str) -> str:
    """The cause of an error that arose while rows were read, whose message may quote one of them."""
    found = (re.search(rf"(?i)\b{cause}(?!\w)", message[:2000]) for cause in _KNOWN_CAUSES)
    # An engine says what went wrong before it quotes the value, which could spell another cause.
    first = min(filter(None, found), key=re.Match.start, default=None)
    if first is None:
        return f"{code} (its message is withheld, as it may quote a cell)"
    cause = " ****".join(filter(None, first.groups()))
    return f"{cause} ({code}; the rest is withheld, as it may quote a cell)"


def scrub(text: str, secrets: Sequence[str]) -> str:
    """Remove each secret, raw or URL-encoded, and cut what is left to a readable length."""
    for secret in filter(None, secrets):
        for spelling in (secret, quote(secret, safe=""), quote(secret), quote_plus(secret)):
            text = text.replace(spelling, "***")
    return text[:500]
