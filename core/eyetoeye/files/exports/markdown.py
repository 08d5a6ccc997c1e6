"""Text and tables as Markdown in which nothing of the text is markup."""

import html
import re
from collections.abc import Mapping, Sequence

# Markup anywhere, the makings of a link or an emoji, and what would start a list.
_MARKUP = re.compile(r"[\\`*_\[\]|~$#{}^@]|:(?=\S)|(?<=www)\.|^[-+](?![0-9])", re.IGNORECASE)
_NUMBERED = re.compile(r"^([0-9]+)([.)](?: |$))")


def escaped(text: str) -> str:
    """One line that renders as `text`."""
    line = _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", " ".join(text.split())))
    # Not every renderer honours a backslash before a tag.
    return html.escape(line, quote=False)


def table(rows: Sequence[Mapping[str, str]]) -> str:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    cells = [[escaped(row.get(column, "")) for column in columns] for row in rows]
    lines = [list(map(escaped, columns)), ["---"] * len(columns), *cells]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
