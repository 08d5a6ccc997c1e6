"""Reading from a reply what its call used, and so what it cost."""

from collections.abc import Mapping
from typing import Any

from eyetoeye.llm.prices import cost
from eyetoeye.llm.replies import Usage
from eyetoeye.model.endpoint import Endpoint


def usage_of(body: Mapping[str, Any], endpoint: Endpoint, *, batch: bool = False) -> Usage:
    usage = body.get("usage") or {}
    read = _count(usage, "prompt_tokens")
    if not read:
        return Usage()
    # Gemini counts its thinking only in the total.
    written = max(_count(usage, "completion_tokens"), _count(usage, "total_tokens") - read)
    details = usage.get("prompt_tokens_details")
    dollars = cost(
        endpoint,
        read,
        written,
        cached=_count(details, "cached_tokens") or _count(usage, "cache_read_input_tokens"),
        cache_writes=_count(details, "cache_write_tokens") or _count(usage, "cache_creation_input_tokens"),
        tier=body.get("service_tier") or endpoint.parameters.get("service_tier"),
        batch=batch,
    )
    return Usage(read, written, dollars)


def _count(counts: object, name: str) -> int:
    count = counts.get(name) if isinstance(counts, dict) else None
    return max(count, 0) if isinstance(count, int) else 0
