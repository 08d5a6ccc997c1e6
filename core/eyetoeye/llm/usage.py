"""Reading from a reply what its call used, and so what it cost."""

from collections.abc import Mapping
from typing import Any

from eyetoeye.llm.prices import cost
from eyetoeye.llm.replies import Usage
from eyetoeye.model.endpoint import Endpoint


def usage_of(body: Mapping[str, Any], endpoint: Endpoint, *, batch: bool = False) -> Usage:
    usage = body.get("usage") or {}
    read, written = usage.get("prompt_tokens"), usage.get("completion_tokens") or 0
    if not isinstance(read, int) or not isinstance(written, int) or read < 1 or written < 0:
        return Usage()
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
    return Usage(read, written, cost(endpoint, read, written, cached=cached, batch=batch))
