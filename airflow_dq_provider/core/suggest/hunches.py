"""What a column's name and values hint at. A hunch only ever decides what is worth proposing."""

import re
from collections.abc import Collection

# Found anywhere in a name, since names are often run together, as in "lastname".
_PRIVATE_PARTS = re.compile(
    "name|mail|phone|mobile|addr|street|city|town|postal|postcode|pass|pwd|secret|token|credential|hash|card|iban"
    "|account|social|birth|gender|ethnic|religi|politic|orientation|nationalit|citizen|marital|diagnos|disease"
    "|medic|drug|health|disab|allerg|blood|salary|income|user|login|owner|author|assignee|manager|employee"
    "|patient|person|contact|comment|answer|private|sensitive|confidential"
)
_WORDS = {
    "private": "key pin salt ssn sin nin tax dob sex race hiv ip zip by who note notes first last given"
    " family nick customer client member agent rep driver doctor sender recipient condition treatment",
    "moving": "day weekday dow week month quarter season year period date time version release batch build"
    " sprint campaign run file",
    "planned": "due expiry expires expire expiration until to end ends next planned scheduled sched deadline"
    " eta estimated expected promised renewal renews maturity effective start starts valid",
    "stamp": "created updated modified loaded inserted ingested timestamp ts",
    "rewritten": "updated modified changed last",
    "key": "id key code no number uuid guid",
    "measured": "amount price cost count quantity qty total distance duration age weight length width height"
    " size seats speed volume fee tax rate time minutes seconds hours days",
    "signed": "temp temperature celsius fahrenheit dewp dew delta diff difference change growth balance"
    " offset delay profit margin net alt altitude elevation adjustment score",
}
_CALENDAR_WORD = re.compile(
    "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(tember)?|oct(ober)?|nov(ember)?"
    "|dec(ember)?|(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?",
    re.IGNORECASE,
)
# Up to three words: no digits, so no account number, date or version, and no '@' or '://'.
_PLAIN_WORDS = re.compile(r"([^\W\d_]{1,20}([ _/&-]{1,3}[^\W\d_]{1,20}){0,2})?")
_SHORT_CODE = re.compile("[A-Z0-9]{1,3}")


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def sounds(kind: str, name: str) -> bool:
    """Whether the name has a word of that kind: private, moving (with time), planned (ahead) and so on."""
    if kind == "private" and _PRIVATE_PARTS.search(name.lower()):
        return True
    return not set(words_of(name)).isdisjoint(_WORDS[kind].split())


def are_lasting_labels(values: Collection[str]) -> bool:
    """Whether these look like a closed set of labels: not people, not secrets and not the calendar."""
    others = [value for value in values if not _PLAIN_WORDS.fullmatch(value) or _looks_random(value)]
    return (
        # Among AA and DL, B6 is one more code. By themselves, Q1 and Q2 are a series that goes on.
        all(map(_SHORT_CODE.fullmatch, others))
        and 2 * len(others) < len(values)
        and not any(" " in value and value.istitle() for value in values)
        and not all(map(_CALENDAR_WORD.fullmatch, values))
    )


def identifies_rows(name: str, table: str) -> bool:
    """``id``, or ``order_id`` in ``orders``. A ``customer_id`` there may be unique by mere chance."""
    *subject, last = words_of(name) or [""]
    stems = {word.removesuffix("s") for word in words_of(table.rpartition("/")[2])[-2:]}
    return last in ("id", "uuid", "guid") and (not subject or (len(subject) == 1 and subject[0] in stems))


def refers_to(name: str, table: str, key: str) -> bool:
    """``customer_id`` or ``billing_customer_id`` for ``id`` in ``customers``, or a key's own telling name."""
    words, key_words = words_of(name), words_of(key)
    if not key_words or words[-len(key_words) :] != key_words:
        return False
    if len(key_words) > 1 or not (sounds("key", key) or key_words == ["name"]):
        return True
    subject, plural = "".join(words[-2:-1]), "".join(words_of(table)[-1:])
    return bool(subject) and plural in (subject, f"{subject}s", f"{subject}es", f"{subject[:-1]}ies")


def has_a_floor(name: str, *, touches_zero: bool) -> bool:
    """That no value is negative yet says little: a temperature may only be waiting for the winter."""
    return not sounds("signed", name) and (touches_zero or sounds("measured", name) or sounds("key", name))


def _looks_random(value: str) -> bool:
    return len(re.findall("[a-z][A-Z]", value)) > 2
