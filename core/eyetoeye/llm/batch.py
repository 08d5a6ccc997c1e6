"""OpenAI's Batch API: files of requests that the provider works through within a day, at half price."""

import json
from collections.abc import AsyncIterator
from typing import IO, TYPE_CHECKING, Any

from eyetoeye.llm.responses import body_of

if TYPE_CHECKING:
    from openai.types import Batch

    from eyetoeye.llm.client import Client

MOST_REQUESTS, MOST_BYTES = 50_000, 200_000_000
ENDED = ("completed", "failed", "expired", "cancelled")
_TRANSFER_SECONDS = 3600


def request_line(custom_id: str, body: dict[str, Any]) -> bytes:
    line = {"custom_id": custom_id, "method": "POST", "url": "/v1/chat/completions", "body": body}
    return json.dumps(line, ensure_ascii=False).encode(errors="replace") + b"\n"


class Batches:
    def __init__(self, client: "Client") -> None:
        self._explained = client.explained
        self._once = client.sdk.with_options(timeout=_TRANSFER_SECONDS)
        self._patient = self._once.with_options(max_retries=5)

    async def upload(self, lines: IO[bytes]) -> str:
        lines.seek(0)
        with self._explained():
            return (await self._patient.files.create(file=("requests.jsonl", lines), purpose="batch")).id

    async def start(self, file_id: str) -> str:
        """Never retried, since a lost receipt would mean paying twice."""
        with self._explained():
            started = await self._once.batches.create(
                input_file_id=file_id, endpoint="/v1/chat/completions", completion_window="24h"
            )
        return started.id

    async def started_from(self, file_id: str) -> str | None:
        with self._explained():
            async for batch in self._patient.batches.list(limit=100):
                if batch.input_file_id == file_id:
                    return batch.id
        return None

    async def look(self, batch_id: str) -> "Batch":
        with self._explained():
            return await self._patient.batches.retrieve(batch_id)

    async def results(self, batch: "Batch") -> AsyncIterator[dict[str, Any]]:
        for file_id in filter(None, [batch.output_file_id, batch.error_file_id]):
            with self._explained():
                async with self._patient.files.with_streaming_response.content(file_id) as response:
                    # Not `iter_lines`, which also splits at the line separators that JSON strings may hold.
                    rest = b""
                    async for chunk in response.iter_bytes():
                        *lines, rest = (rest + chunk).split(b"\n")
                        for line in lines:
                            if result := _result(line):
                                yield result
                    if result := _result(rest):
                        yield result


def _result(line: bytes) -> dict[str, Any] | None:
    result = body_of(line.decode(errors="replace"))
    return result if isinstance(result, dict) and result.get("custom_id") else None
