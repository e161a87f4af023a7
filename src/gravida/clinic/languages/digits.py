"""Numbers and dates among other scripts. `digits.js` reads them in the same way on her phone."""

import unicodedata

_ARABIC_DECIMAL_MARK, _ARABIC_COMMA, _URDU_FULL_STOP = "\u066b", "\u060c", "\u06d4"
_ARABIC_DATE_SEPARATOR = "\u060d"
_MARKS = {
    _ARABIC_DECIMAL_MARK: ".",
    _URDU_FULL_STOP: ".",
    _ARABIC_COMMA: ",",
    _ARABIC_DATE_SEPARATOR: "/",
}


def latin(typed: str) -> str:
    """Return a text with Latin digits and marks, and without invisible marks of direction."""
    return "".join(
        str(unicodedata.decimal(each)) if each.isdecimal() else _MARKS.get(each, each)
        for each in typed
        if unicodedata.category(each) != "Cf"
    )


def latin_number(typed: str) -> str:
    """Return a number ready for `float`. A comma is a decimal mark, as in Polish and Spanish."""
    return latin(typed).strip().replace(",", ".")


def left_to_right(number: str, direction: str) -> str:
    """Keep a telephone number's groups of digits in order in a plain text of either direction.

    It uses the left-to-right mark, which old phones know, and not an isolate, which they draw.
    """
    return f"\u200e{number}" if number and direction == "rtl" else number
