"""Options in messages, ready to be pasted into a shell."""

import shlex


def option(flag: str, *values: str) -> str:
    """`--wide 'Sonnet 4.5' --wide Ann`: the flag once for each value."""
    return " ".join(f"{flag} {shlex.quote(value)}" for value in values)
