"""Where a PostgreSQL database is, told so that its password cannot be shown by mistake."""

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from eyetoeye.errors import EyetoeyeError

# A `Path` leaves one slash of the two. One letter is a drive. A URL may have been pasted with its quotes.
_ANY_URL = re.compile(
    r"\s*([a-z][a-z0-9+]+:/|postgres(ql)?:)|.*\b(postgres(ql)?(\+\w+)?:/|password\s*=)", re.IGNORECASE
)
_HOST = r"(?:\[[^]@/]*\]|[^[@?/:,=]*)(?::\d*)?"
_URL = re.compile(
    rf"(postgres(?:ql)?://)(?:([^@/:?]*)(?::[^@/]*)?@)?({_HOST}(?:,{_HOST})*(?:/[^@?=]*)?)(?:\?([^@]*))?"
)
_SECRET = re.compile("passw|pwd|secret|scram", re.IGNORECASE)
FORM = (
    "A database's URL has the form postgresql://USER:PASSWORD@HOST:PORT/NAME. "
    "In a password, write @ as %40, / as %2F, & as %26 and % as %25."
)


@dataclass(frozen=True, repr=False)
class Address:
    """`url` is for connecting alone. As text, an address has no password."""

    url: str

    def __post_init__(self) -> None:
        str(self)

    def __str__(self) -> str:
        # With a stray or missing sign, the password could pass for the host, and turn up in errors.
        if not (parts := _URL.fullmatch(self.url)):
            raise EyetoeyeError(FORM)
        scheme, user, place, query = parts.groups("")
        shown = [each for each in query.split("&") if not _SECRET.search(unquote(each))]
        query = "&".join(each for each in shown if "=" in each)
        return f"{scheme}{user and f'{user}@'}{place}{query and f'?{query}'}"

    def __repr__(self) -> str:
        return f"<Address {self}>"

    @property
    def home(self) -> Path:
        """Stands for the database on this machine: its spools and scratch folders lie beside this path."""
        state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
        # The user and the options may change while replies wait in a spool.
        place = re.split("@|//", str(self).partition("?")[0])[-1]
        name = re.sub(r"\W", "_", place.partition("/")[2]) or "postgresql"
        return state / "eyetoeye" / hashlib.sha256(place.encode(errors="replace")).hexdigest()[:12] / name


def file_or_address(where: str | Path) -> Path | Address:
    """Raises for a URL that is not PostgreSQL's, and does not repeat it."""
    return Address(str(where)) if _ANY_URL.match(str(where)) else Path(where).expanduser().resolve()
