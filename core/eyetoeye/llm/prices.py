"""What calls cost, and the budget that stops them."""

from collections.abc import Sequence

from eyetoeye.errors import EyetoeyeError
from eyetoeye.llm.replies import StoppedError
from eyetoeye.model.endpoint import Endpoint
from eyetoeye.model.item import Message, message_text

_CHARACTERS_PER_TOKEN = 4
_BATCH_SHARE = 0.5
# These makers' models cost the same behind a proxy. An open model's name says nothing of its price.
_CLOSED_MAKERS = ("openai", "anthropic")


def cost(
    endpoint: Endpoint, input_tokens: int, output_tokens: int, *, cached: int = 0, batch: bool = False
) -> float | None:
    """US dollars at the user's own price, else at the listed one, else None."""
    if endpoint.price:
        return (input_tokens * endpoint.price[0] + output_tokens * endpoint.price[1]) / 1e6
    from genai_prices import Usage, calc_price

    usage = Usage(
        input_tokens=input_tokens, output_tokens=output_tokens, cache_read_tokens=min(cached, input_tokens)
    )
    for url in (endpoint.url, None):
        try:
            listed = calc_price(usage, endpoint.model, provider_api_url=url)
        except LookupError:
            continue
        if url or (listed.provider.id in _CLOSED_MAKERS and "oss" not in endpoint.model):
            return float(listed.total_price) * (_BATCH_SHARE if batch else 1)
    return None


def rough_tokens(messages: Sequence[Message]) -> int:
    return sum(len(message_text(message)) // _CHARACTERS_PER_TOKEN + 4 for message in messages)


def money(dollars: float | None) -> str:
    if dollars is None:
        return "unknown"
    if 0 < dollars < 0.0001:
        return "under $0.0001"
    return f"${dollars:,.4f}" if 0 < dollars < 0.1 else f"${dollars:,.2f}"


def require_price(endpoint: Endpoint) -> None:
    if cost(endpoint, 1, 1) is None:
        raise EyetoeyeError(
            f"The price of {endpoint.model} is unknown, so a budget could not stop it. Give your own price."
        )


class Budget:
    """US dollars, shared by the clients of one run. Calls in flight count as much as the dearest so far."""

    def __init__(self, limit: float | None = None, spent: float = 0.0, dearest: float | None = None) -> None:
        self.limit, self.spent = limit, spent
        self.in_flight = 0
        self._dearest = dearest

    def allows_another(self) -> bool:
        if self.limit is None:
            return True
        if self._dearest is None:
            return not self.in_flight and self.spent < self.limit
        return self.spent + (self.in_flight + 1) * self._dearest <= self.limit + 1e-12

    def exhausted(self) -> StoppedError:
        spent = f"{money(self.spent)} of {money(self.limit)}"
        return StoppedError(
            "budget", f"The budget is spent: {spent}, with too little left for a call. Raise it, then resume."
        )

    def charge(self, dollars: float) -> None:
        self.spent += dollars
        self._dearest = max(self._dearest or 0.0, dollars)
