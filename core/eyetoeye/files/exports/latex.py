"""Text and booktabs tables as LaTeX that any engine compiles, whatever the text holds."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2.5cm]{geometry}
% A table below can be pasted into any paper that has these two packages.
\usepackage{booktabs}
\usepackage{graphicx}
% For scripts other than Latin, use XeLaTeX or LuaLaTeX, and a font that has them:
% \usepackage{fontspec}\setmainfont{Noto Serif CJK SC}"""

_SIGNS = (
    {sign: "\\" + sign for sign in "#$%&_{}"}
    # After the end of a row, a bare one would be read as an option.
    | {sign: f"{{{sign}}}" for sign in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {'"': r"\texttt{\char34}", "`": r"\textasciigrave{}"}
    | {"“": r"\textquotedblleft{}", "”": r"\textquotedblright{}", "‘": "{`}", "’": "{'}", "…": r"\dots{}"}
    | {"–": r"\textendash{}", "—": r"\textemdash{}"}
    | {"ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "œ": r"\oe{}", "Œ": r"\OE{}", "ı": r"\i{}"}
    | {"ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}", "£": r"\pounds{}", "€": r"\texteuro{}"}
    | {"ε": r"$\varepsilon$", "−": "$-$", "±": r"$\pm$", "×": r"$\times$", "≤": r"$\leq$", "≥": r"$\geq$"}
)
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)
# pdfLaTeX stops at a letter that it does not know, and the others drop one that the font lacks.
_SCRIPT = (
    r"\providecommand\scripttext[3]{\ifdefined\Umathchar\iffontchar\font#1 #2\else#3\fi\else#3\fi}"
    "% the letters if the font has them, else their code points"
)
_FIGURE = re.compile(r"([-0-9+<$,.% ()–]|to|no value)*")
_LIGATURE = re.compile(r"([-',])(?=\1)")
_MINUS = re.compile(r"(?<![^ (])-(?=[0-9])")
_LINE_LENGTH = 44
_MOST_LINES = 36


def escaped(text: str) -> str:
    """One line that prints as `text`. A block that holds it must pass through `pasteable`."""
    letters = unicodedata.normalize("NFC", _MINUS.sub("−", re.sub(r"\s+", " ", text)))
    runs = groupby(letters, key=lambda letter: _latin(letter) is not None)
    written = "".join("".join(map(str, map(_latin, run))) if latin else _script(run) for latin, run in runs)
    return _LIGATURE.sub(r"\1\\kern0pt{}", written)


def _latin(letter: str) -> str | None:
    if letter in _SIGNS:
        return _SIGNS[letter]
    if " " <= letter <= "~":
        return letter
    base, *marks = list(unicodedata.normalize("NFD", letter))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    return None


def _script(run: Iterator[str]) -> str:
    letters = "".join(run)
    points = r"{\scriptsize[" + " ".join(f"U+{ord(letter):04X}" for letter in letters) + "]}"
    if any(unicodedata.category(letter) == "Cc" for letter in letters):
        return points
    return rf"\scripttext{{{ord(letters[0])}}}{{{letters}}}{{{points}}}"


def pasteable(block: str) -> str:
    """The block, after the one definition that it may need."""
    return f"{_SCRIPT}\n{block}" if r"\scripttext{" in block else block


def tables(rows: Sequence[Mapping[str, str]], caption: str, label: str, notes: Sequence[str]) -> list[str]:
    """One float, or several where the rows would not fit a page. `label` must be plain ASCII."""
    columns = list(dict.fromkeys(column for row in rows for column in row))
    figures = [all(_FIGURE.fullmatch(row.get(column, "")) for row in rows) for column in columns]
    lines = [" & ".join(_cell(row.get(column, "")) for column in columns) + r" \\" for row in rows]
    floats = []
    for start, stop in _pages(rows):
        below = r"\par ".join(map(escaped, notes)) if stop == len(rows) else ""
        block = [
            r"\begin{table}[htbp]",
            r"\centering\small",
            rf"\caption{{{escaped(caption)}{' (continued)' if start else ''}}}"
            + ("" if start else rf"\label{{tab:{label}}}"),
            r"\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{''.join('r' if figure else 'l' for figure in figures)}}}",
            r"\toprule",
            " & ".join(map(_cell, columns)) + r" \\",
            r"\midrule",
            *lines[start:stop],
            r"\bottomrule",
            r"\end{tabular}}",
            *([rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {below}}}"] if below else []),
            r"\end{table}",
        ]
        floats.append(pasteable("\n".join(block)))
    return floats


def _pages(rows: Sequence[Mapping[str, str]]) -> Iterator[tuple[int, int]]:
    """Where each float's rows start and stop."""
    start = used = 0
    for place, row in enumerate(rows):
        lines = max(map(_lines, row.values()))
        if used and used + lines > _MOST_LINES:
            yield start, place
            start, used = place, 0
        used += lines
    yield start, len(rows)


def _lines(text: str) -> int:
    """Roughly how many a cell takes. A code point is as wide as six letters."""
    return 1 + sum(1 if _latin(letter) else 6 for letter in text) // _LINE_LENGTH


def _cell(text: str) -> str:
    if _lines(text) == 1:
        return escaped(text)
    # A long name has no spaces to break at.
    broken = r"\allowbreak{}".join(map(escaped, re.findall(r"(?s).{0,23}[-/_: ]|.{1,24}", text))).replace(
        r" \allowbreak{}", " "
    )
    return rf"\parbox[t]{{22em}}{{\raggedright {broken}\strut}}"
