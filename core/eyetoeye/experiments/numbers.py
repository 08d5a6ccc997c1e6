"""Reading the one number in an answer, as people and models write it."""

import math
import re
from decimal import Decimal, DecimalException

_MAGNITUDES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_FRACTIONS = {"½": "1/2", "⅓": "1/3", "⅔": "2/3", "¼": "1/4", "¾": "3/4", "⅛": "1/8"}
_PLAIN = r"(?:[1-9]\d{0,2}(?:(?:,\d{3})+|(?: \d{3})+|(?:'\d{3})+)(?!\d)|\d+|(?=\.\d))(?:\.\d+)?"
_POWER = r"[-+]?\d{1,3}(?!\d)"
_NUMBER = re.compile(
    rf"(?P<sign>[-+]?)(?:(?P<whole>\d+) (?=\d{{1,2}}/\d))?(?P<number>{_PLAIN}(?:[eE]{_POWER})?)"
    rf"(?: ?/ ?(?P<divisor>{_PLAIN})|\^(?P<power>{_POWER})| ?[x×*·] ?10\^(?P<tens>{_POWER}))?"
)
# Applied in order, these leave one spelling of each thing.
_RESPELLINGS = [
    ("[−–]", "-"),
    ("⁄", "/"),
    ("’", "'"),
    (r"\\?[$€£]|\\!", ""),
    (r"\{,\}", ","),
    (r"\\(?:times|cdot)", "×"),
    (r"\\[dt]?frac\{(-?[\d.]+)\}\{([\d.]+)\}", r" \1/\2"),
    (r"\^[{(]([-+]?\d+)[})]", r"^\1"),
    (r"(?:\s|\\[, ])+", " "),
    (r"- (?=[\d.]+/)", "-"),
    (r"(?<=[^\W\d]|\})\^[-+]?\d+", ""),  # The power of a unit, as in m^2.
    (r"\b([kcm]?m|ft)[23]\b", r"\1"),
]
_NOT_WORKED_OUT = re.compile(r"[√∛π^]|(?<![a-z])(?:sqrt|pi|frac)(?![a-z])", re.IGNORECASE)


def only_number(text: str) -> Decimal | None:
    """The number in `text`, unless it holds none or several: "3 or 4" is no answer, and nor is "√2"."""
    plain = _respelled(text)
    found = list(_NUMBER.finditer(plain))
    if len(found) != 1 or _NOT_WORKED_OUT.search(_NUMBER.sub(" ", plain).replace(r"^\circ", "")):
        return None
    [match] = found
    parts = {
        name: Decimal(re.sub("[, ']", "", part))
        for name, part in match.groupdict().items()
        if part and name != "sign"
    }
    try:
        number = parts["number"] ** parts["power"] if "power" in parts else parts["number"]
        number = parts.get("whole", 0) + number / parts.get("divisor", 1)
        number *= Decimal(10) ** parts.get("tens", 0)
    except DecimalException:
        return None
    factors = (_MAGNITUDES[word] for word in re.findall("[a-z]+", text.casefold()) if word in _MAGNITUDES)
    return (-number if match["sign"] == "-" else number) * math.prod(factors)


def _respelled(text: str) -> str:
    text = re.sub("[⁰¹²³⁴-⁹⁻]+", lambda power: "^" + power[0].translate(_SUPERSCRIPTS), text)
    for sign, fraction in _FRACTIONS.items():
        text = text.replace(sign, f" {fraction}")
    for pattern, plain in _RESPELLINGS:
        text = re.sub(pattern, plain, text)
    return text
