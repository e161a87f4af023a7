"""Numbers and dates among other scripts. `digits.js` reads them in the same way on her phone."""

import re
import unicodedata

_ARABIC_DECIMAL_MARK, _ARABIC_COMMA, _URDU_FULL_STOP = "\u066b", "\u060c", "\u06d4"
_ARABIC_DATE_SEPARATOR = "\u060d"
_MARKS = {
    _ARABIC_DECIMAL_MARK: ".",
    _URDU_FULL_STOP: ".",
    _ARABIC_COMMA: ",",
    _ARABIC_DATE_SEPARATOR: "/",
}
_LEFT_TO_RIGHT = "\u200e"
_GROUPS = re.compile(r"\+?(?:\(\d+\) ?)?\d+(?:[ -]\d+)*")
_SHORTEST_GROUPED_NUMBER = 7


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


def telephone_numbers(text: str) -> set[str]:
    """Return the digits of each telephone number in a text."""
    numbers = (re.sub(r"\D", "", groups) for groups in _GROUPS.findall(latin(text)))
    return {number for number in numbers if len(number) >= _SHORTEST_GROUPED_NUMBER}


def in_order(text: str, direction: str) -> str:
    """Keep each telephone number's groups of digits in order in a right-to-left text.

    It uses left-to-right marks, which old phones know, and not isolates, which they may draw.
    """

    def marked(groups: re.Match[str]) -> str:
        if not telephone_numbers(groups[0]):
            return groups[0]
        return f"{_LEFT_TO_RIGHT}{latin(groups[0])}{_LEFT_TO_RIGHT}"

    return _GROUPS.sub(marked, text) if direction == "rtl" else text
