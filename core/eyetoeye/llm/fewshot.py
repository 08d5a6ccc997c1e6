"""The five ways to show a model worked examples, for judging and generating alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from eyetoeye.llm.neighbours import Index
from eyetoeye.model.item import Message, call_texts, message_text
from eyetoeye.model.strategy import Strategy

if TYPE_CHECKING:
    from eyetoeye.llm.client import Client


@dataclass(frozen=True)
class Example:
    question: str
    """What nearness is measured on. An example is never shown for its own question."""
    turns: Sequence[Message]
    """The user's message, then the ideal answer, with tool calls and their results if any."""


class FewShot:
    """Get one from `FewShot.build`."""

    def __init__(self, strategy: Strategy, pool: Sequence[Example], k: int, index: Index) -> None:
        self._strategy, self._pool, self._k, self._index = strategy, pool, k, index

    @classmethod
    async def build(
        cls, strategy: Strategy, pool: Sequence[Example], k: int = 3, embedder: "Client | None" = None
    ) -> "FewShot":
        questions = [example.question for example in pool] if strategy == "nearest" else []
        return cls(strategy, pool, k, await Index.build(questions, embedder))

    async def messages(self, instructions: str, question: str, turns: Sequence[Message]) -> list[Message]:
        """The whole request: `instructions` as the system message, examples for `question`, then `turns`."""
        examples = await self._chosen(question)
        if self._strategy == "text" and examples:
            written = "\n\n".join(_as_text(number, example) for number, example in enumerate(examples, 1))
            instructions, examples = f"{instructions}\n\nWorked examples follow.\n\n{written}".lstrip(), []
        system = [{"role": "system", "content": instructions}] if instructions else []
        return [*system, *(turn for example in examples for turn in example.turns), *turns]

    async def _chosen(self, question: str) -> list[Example]:
        pool = [] if self._strategy == "none" else self._pool
        if self._strategy == "nearest":
            pool = [pool[place] for place in await self._index.nearest(question)]
        others = [example for example in pool if example.question != question]
        if self._strategy == "nearest":
            return others[: self._k][::-1]  # The nearest goes last, next to the question.
        return others[: self._k] if self._strategy == "fixed" else others


def _as_text(number: int, example: Example) -> str:
    lines = [f"Example {number}"]
    for turn in example.turns:
        speaker = {"user": "Given", "assistant": "Answer"}.get(turn["role"])
        if speaker and (text := message_text(turn)):
            lines.append(f"{speaker}:\n{text}")
        lines += [f"Call: {call}" for call in call_texts(turn)]
    return "\n".join(lines)
