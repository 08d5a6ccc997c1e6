"""Options in messages, ready to be pasted into a shell."""

from eyetoeye.shell import command_line


def option(flag: str, *values: str) -> str:
    """`--wide 'Sonnet 4.5' --wide Ann`: the flag once for each value."""
    return " ".join(command_line(flag, value) for value in values)
