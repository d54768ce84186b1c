"""``strptime`` formats, as steps that rewrite text to ISO 8601.

Engines disagree on formats, and some crash on a value that does not fit. Every engine can replace a
pattern, though, and what comes out is read like any other ISO text.
"""

import re

_MONTHS = [
    *("JANUARY", "FEBRUARY", "MARCH", "APRIL", "MAY", "JUNE"),
    *("JULY", "AUGUST", "SEPTEMBER", "OCTOBER", "NOVEMBER", "DECEMBER"),
]
_SHORT = "[0-9]{1,2}"
_PATTERNS = {
    **dict.fromkeys("mdHIMS", _SHORT),
    "Y": "[0-9]{4}",
    "y": "[0-9]{2}",
    "b": "|".join(month[:3] for month in _MONTHS),
    "B": "|".join(_MONTHS),
    "f": "[0-9]{1,9}",
    "p": "AM|PM",
    "z": "Z|[+-][0-9]{2}:?[0-9]{2}|[+-][0-9]{2}",
}


class TimeFormat:
    """Upper-case text that matches ``pattern`` becomes ISO through ``rewrites``, then ``words``."""

    def __init__(self, format: object) -> None:
        if not isinstance(format, str) or not format.isprintable() or len(format) > 200:
            raise ValueError("a format is short text such as '%d.%m.%Y %H:%M'")
        self.pattern = ""
        groups: dict[str, str] = {}
        for token in re.findall("%.?|.", format):
            if token == "%%" or token[0] != "%":
                character = token[0].upper()
                self.pattern += f"\\{character}" if character in r"\.^$|?*+()[]{}" else character
            elif token[1:] in _PATTERNS and token[1:] not in groups:
                groups[token[1]] = f"\\{len(groups) + 1}"
                self.pattern += f"({_PATTERNS[token[1]]})"
            else:
                known = " ".join(f"%{directive}" for directive in sorted(_PATTERNS))
                raise ValueError(f"the format repeats or cannot use {token!r}; it takes {known}")
        counts = [len(groups.keys() & set(either)) for either in ("Yy", "mbB", "d", "HI")]
        if counts[:3] != [1, 1, 1] or counts[3] > 1 or ("I" in groups) != ("p" in groups):
            raise ValueError("a format needs one year, one month and one day, and %I goes with %p")
        self.has_time = bool(groups.keys() & set("HIMSfz"))
        self.rewrites = [(f"^{self.pattern}$", _iso_template(groups)), ("~0?([0-9]{2})", r"\1")]
        self.words: dict[str, str] = {}
        if "y" in groups:
            self.rewrites.append(("#([0-5][0-9]|6[0-8])", r"20\1"))
            self.words["#"] = "19"
        if "m" not in groups:
            length = 3 if "b" in groups else None
            self.words |= {month[:length]: f"{number:02}" for number, month in enumerate(_MONTHS, 1)}
        if "I" in groups:
            self.words |= {f"{'AP'[hour // 12]}M{hour % 12 or 12:02}": f"{hour:02}" for hour in range(24)}


def _iso_template(groups: dict[str, str]) -> str:
    def padded(directive: str) -> str:
        # "~0" marks a zero that the second rewrite drops again where the number had two digits.
        return f"~0{groups[directive]}" if directive in groups else "00"

    year = groups.get("Y") or f"#{groups['y']}"
    month = groups.get("b") or groups.get("B") or padded("m")
    hour = groups["p"] + padded("I") if "I" in groups else padded("H")
    fraction = f".{groups['f']}" if "f" in groups else ""
    return f"{year}-{month}-{padded('d')} {hour}:{padded('M')}:{padded('S')}{fraction}{groups.get('z', '')}"
