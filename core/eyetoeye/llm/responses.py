"""Making sense of what endpoints send back, which varies more than the protocol suggests."""

import json
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

from eyetoeye.llm.replies import CallFailedError, Reply, StoppedError
from eyetoeye.llm.usage import usage_of
from eyetoeye.model.endpoint import Endpoint
from eyetoeye.model.item import Message, message_text, storable

_LONGEST_DETAIL = 400
_SMALLEST_CONTEXT = 1024
# The first that matches an error's type, code and message decides, before its status does.
_SIGNS = {
    "quota": r"insufficient_quota|credit_balance|credit balance|spend_limit_exceeded|billing_hard_limit",
    "too long": r"context.(length|size|window)|(?<!took )(?<!taking )too long"
    r"|(request|payload|input)\b.{0,12}too large|string_above_max|maximum number of tokens",
    "refused": r"content.filter|content.policy|invalid_prompt|moderation|flagged",
    "key": r"invalid_api_key|api.key.(not valid|invalid)",
    "model": r"model_not_found|deploymentnotfound|not a valid model|(unknown|invalid) model",
}
_STATUSES = {
    401: "key",
    402: "quota",
    403: "key",
    404: "model",
    405: "model",
    413: "too long",
    429: "rate limit",
}
_THINKING_PARTS = ("thinking", "reasoning", "reasoning_text")
_SCHEMA_WORDS = r"response_format|json_schema|response_schema|structured output|grammar"


@dataclass
class FaultError(Exception):
    """What went wrong with one attempt, before it is decided what to do about it."""

    cause: str
    detail: str
    wait: float | None = None
    param: str | None = None

    def blames(self, names: Sequence[str]) -> str | None:
        """The optional parameter that the endpoint rejected, if it named one of `names`."""
        if self.cause not in ("rejected", "server error"):
            return None
        if (param := (self.param or "").split(".")[0]) in names:
            return param
        # The first that it mentions, since a later one may be its advice.
        places = {}
        for name in names:
            words = _SCHEMA_WORDS if name == "response_format" else rf"\b{re.escape(name)}\b"
            if found := re.search(words, self.detail):
                places[name] = found.start()
        return min(places, key=places.__getitem__, default=None)

    def stop(self, endpoint: Endpoint) -> StoppedError | None:
        """The advice to stop with, where no other item would fare better."""
        if self.cause == "certificate":
            return StoppedError(
                self.cause,
                f"The certificate of {endpoint.host} was not accepted: {self.detail}. If your organisation "
                "signs its own, set $SSL_CERT_FILE to its authority's certificate where eyetoeye runs.",
            )
        if self.param == "reasoning_effort" and "tools" in self.detail:
            return StoppedError(
                self.cause,
                f"{endpoint.model} calls tools only without reasoning. Set the parameter reasoning_effort "
                f"to none (--param reasoning_effort=none). It said: {self.detail}",
            )
        variable = f"${endpoint.key_env}" if endpoint.key_env else "a variable that you name"
        advice = {
            "key": f"{endpoint.host} did not accept the key. "
            f"Set {variable} to a valid one where eyetoeye runs.",
            "quota": f"The account at {endpoint.host} is out of credit. Add some, or raise its spend limit.",
            "model": f"{endpoint.host} has no model {endpoint.model!r} at this address. "
            "Check the model's name, and the base URL, which usually ends in /v1.",
        }.get(self.cause)
        return StoppedError(self.cause, f"{advice} It said: {self.detail}") if advice else None


def fault(status: int, body: object, headers: Mapping[str, str], endpoint: Endpoint) -> FaultError:
    error = body[0] if isinstance(body, list) and body else body
    error = error.get("error", error) if isinstance(error, dict) else error
    fields: dict[str, Any] = error if isinstance(error, dict) else {"message": error}
    if status < 300 and isinstance(fields.get("code"), int):
        status = fields["code"]
    message = endpoint.without_key(str(fields.get("message") or error or "no details"))
    # OpenAI echoes the two ends of a wrong key.
    message = re.sub(r"[\w-]+\*{4,}\w*", "[key]", message[: 4 * _LONGEST_DETAIL])
    clues = f"{fields.get('type')} {fields.get('code')} {message}".lower()
    cause = next((cause for cause, signs in _SIGNS.items() if re.search(signs, clues)), None)
    cause = cause or _STATUSES.get(status) or ("rejected" if status in (400, 415, 422) else "server error")
    detail = " ".join(message.split())[:_LONGEST_DETAIL]
    return FaultError(cause, f"{detail} (status {status})", _retry_after(headers), str(fields.get("param")))


def _retry_after(headers: Mapping[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None


def body_of(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def reply_of(body: Any, sent: Sequence[Message], endpoint: Endpoint, *, batch: bool = False) -> Reply:
    """Read a chat completion. Raises `CallFailedError` if the model refused or saw half the prompt."""
    try:
        choice = body["choices"][0]
        message, finish = choice["message"], choice.get("finish_reason")
        (text, thinking), usage = _text_and_thinking(message), usage_of(body, endpoint, batch=batch)
    except (LookupError, TypeError, AttributeError):
        detail = " ".join(endpoint.without_key(str(body)).split())[:_LONGEST_DETAIL]
        raise FaultError("bad reply", f"not a chat completion: {detail}") from None
    if choice.get("error"):
        raise fault(200, choice, {}, endpoint)
    if message.get("refusal") or finish == "content_filter":
        said = storable(endpoint.without_key(str(message.get("refusal") or "a content filter stopped it")))
        raise CallFailedError("refused", said, usage)
    if _was_shortened(sent, usage.input_tokens):
        detail = (
            f"the server read only {usage.input_tokens:,} tokens of the prompt. Raise its context length."
        )
        raise CallFailedError("too long", detail, usage)
    calls = message.get("tool_calls") or []
    # vLLM may leave the answer in the field for reasoning. If that was cut off, it is only a draft.
    if not text and not calls and finish != "length":
        text = thinking
    return Reply(storable(endpoint.reply_without_key(text)), calls, usage, cut_off=finish == "length")


def _text_and_thinking(message: Message) -> tuple[str, str]:
    content = message.get("content")
    reasoning = str(message.get("reasoning_content") or message.get("reasoning") or "")
    parts = content if isinstance(content, list) else []
    thinking = "".join(_joined(part.get("thinking")) for part in parts if isinstance(part, dict))
    return _joined(content), reasoning or thinking


def _joined(content: Any) -> str:
    """Text, or the text parts of a list. Nothing goes between them, since a part may end within a word."""
    if not isinstance(content, list):
        return "" if content is None else str(content)
    parts = [part if isinstance(part, dict) else {"text": part} for part in content]
    return "".join(str(part.get("text") or "") for part in parts if part.get("type") not in _THINKING_PARTS)


def _was_shortened(sent: Sequence[Message], tokens: int | None) -> bool:
    """Ollama cuts a long prompt silently. A word takes at least a token, so a lower count gives it away."""
    if not tokens or tokens < _SMALLEST_CONTEXT:
        return False
    return tokens < 0.9 * sum(len(re.findall(r"\w+", message_text(message))) for message in sent)
