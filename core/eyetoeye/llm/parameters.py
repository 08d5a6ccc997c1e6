"""The optional parameters of a chat call, and what becomes of one that the endpoint refuses."""

from collections.abc import Iterable, Set
from typing import Any

from eyetoeye.llm.replies import StoppedError
from eyetoeye.llm.responses import FaultError
from eyetoeye.model.endpoint import OTHER_LIMIT, Endpoint


def optional(endpoint: Endpoint, schema: dict[str, Any] | None, dropped: Set[str]) -> dict[str, Any]:
    """The parameters to send. A refused limit of tokens goes under its other name, so that it still holds."""
    wanted: dict[str, Any] = dict(endpoint.parameters)
    for name, other in OTHER_LIMIT.items():
        if name in dropped and name in endpoint.parameters:
            wanted.setdefault(other, wanted[name])
    if schema:
        strict = {"name": "answer", "strict": True, "schema": schema}
        wanted["response_format"] = {"type": "json_schema", "json_schema": strict}
    return {name: value for name, value in wanted.items() if name not in dropped}


def drop_blamed(found: FaultError, sent: Iterable[str], endpoint: Endpoint, dropped: set[str]) -> bool:
    """Add to `dropped` the optional parameter among `sent` that `found` blames, if it blames one.

    Raises `StoppedError` rather than lift the user's limit of tokens.
    """
    ours = {*endpoint.parameters, *OTHER_LIMIT, "response_format"}
    name = found.blames([name for name in sent if name in ours])
    if name is None:
        return False
    if OTHER_LIMIT.get(name) in dropped:
        advice = f"{endpoint.model} does not take a limit of tokens. Run it without, or with another."
        raise StoppedError("rejected", f"{advice} It said: {found.detail}")
    dropped.add(name)
    return True
