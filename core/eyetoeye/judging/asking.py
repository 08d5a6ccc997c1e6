"""Putting one item to a model, and turning what comes back into a call with values."""

import asyncio
import json
import secrets
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from eyetoeye.judging import prompts
from eyetoeye.judging.reading import ParsedReply, read_reply, without_reasoning
from eyetoeye.llm import local
from eyetoeye.llm.fewshot import Example, FewShot
from eyetoeye.llm.prices import Budget
from eyetoeye.llm.replies import NOTHING_USED, CallFailedError, Reply, StoppedError, Usage
from eyetoeye.model.item import Item, Message, message_text, storable
from eyetoeye.model.judge import LOCAL, Call, Job, Judge, Settings
from eyetoeye.model.label import Side
from eyetoeye.model.task import Criterion, number_text
from eyetoeye.store import items
from eyetoeye.store.access import Store

if TYPE_CHECKING:
    from eyetoeye.llm.client import Client

Report = Callable[[str | None, float | None], None]
"""Told what a judge is busy with besides calls, and the share of it that is done."""


class Prompter:
    """Makes a judge's messages, examples included."""

    def __init__(
        self, settings: Settings, questions: list[tuple[Criterion, ...]], shots: list[FewShot]
    ) -> None:
        self._settings, self._shots = settings, shots
        self.questions = questions
        """The criteria that are asked together: all at once, or for a local model one at a time."""

    @classmethod
    async def build(cls, store: Store, settings: Settings, embedder: "Client | None" = None) -> "Prompter":
        criteria = settings.task.criteria
        pool = await asyncio.to_thread(items.get_items, store, [example.key for example in settings.examples])
        shots = []
        questions = [criteria]
        if settings.kind == "local":
            questions = [(criterion,) for criterion in criteria]
        for asked in questions:
            examples = [
                _example(settings, pool[example.key], example.values, place, asked)
                for place, example in enumerate(settings.examples)
            ]
            shots.append(await FewShot.build(settings.strategy, examples, settings.k, embedder))
        return cls(settings, questions, shots)

    async def messages(self, item: Item, first: Side | None, asked: tuple[Criterion, ...]) -> list[Message]:
        instructions, question = prompts.fill(self._settings, item, first, asked)
        turns = [{"role": "user", "content": question}]
        return await self._shots[self.questions.index(asked)].messages(instructions, _topic(item), turns)


def _topic(item: Item) -> str:
    return item.prompt if isinstance(item.prompt, str) else "\n".join(map(message_text, item.prompt or []))


def _example(
    settings: Settings, item: Item, values: dict[str, str], place: int, asked: Sequence[Criterion]
) -> Example:
    first: Side = "a"
    # Winners alternate between the two places, so that the examples teach no position.
    if preferences := [values[each.name] for each in asked if each.scale == "preference"]:
        first = "a" if (preferences[0] == "a") == (place % 2 == 0) else "b"
    turns = [
        {"role": "user", "content": prompts.fill(settings, item, first, asked)[1]},
        {"role": "assistant", "content": prompts.ideal_reply(settings, values, first, asked)},
    ]
    return Example(_topic(item), turns)


class Asker:
    """Get one from `open_asker`. A failed call is returned as such; only `StoppedError` is raised."""

    def __init__(self, judge: Judge, prompter: Prompter) -> None:
        self.judge, self.prompter = judge, prompter
        self.criteria = judge.settings.task.criteria

    async def ask(self, job: Job, item: Item) -> Call:
        raise NotImplementedError

    def stop(self, reason: StoppedError) -> None:
        """End calls that are waiting for their turn."""

    @property
    def dropped(self) -> set[str]:
        return set(self.judge.dropped)

    def failed(self, job: Job, messages: Sequence[Message], failure: CallFailedError) -> Call:
        nothing = ParsedReply({criterion.name: None for criterion in self.criteria})
        call = self.answered(job, messages, Reply("", usage=failure.usage or Usage()), nothing)
        return replace(call, status="failed", cause=failure.cause, error=str(failure), reply=None)

    def answered(self, job: Job, messages: Sequence[Message], reply: Reply, parsed: ParsedReply) -> Call:
        values = dict(parsed.values)
        for criterion in self.criteria:
            if seen := values[criterion.name]:
                values[criterion.name] = criterion.turned(seen, job.shown_first)
        cause, error = None, None
        if not parsed.complete:
            cause = "cut off" if reply.cut_off else "unreadable"
            error = (
                "The reply ran out of tokens." if reply.cut_off else "The reply holds no label on the scale."
            )
        return Call(
            id=secrets.token_hex(8),
            job=job,
            values=values,
            status="unscored" if cause else "ok",
            rationale=parsed.reason and storable(parsed.reason),
            cause=cause,
            error=error,
            prompt=storable(json.dumps(messages, ensure_ascii=False)),
            reply=reply.text,
            **vars(reply.usage),
        )


class EndpointAsker(Asker):
    def __init__(
        self, judge: Judge, prompter: Prompter, client: "Client", extractor: "Client | None"
    ) -> None:
        super().__init__(judge, prompter)
        self.client, self._extractor = client, extractor
        self.schema: dict[str, Any] | None = (
            prompts.schema(self.criteria) if prompts.asks_for_json(judge.settings) else None
        )

    def stop(self, reason: StoppedError) -> None:
        self.client.stop(reason)

    @property
    def dropped(self) -> set[str]:
        return self.client.dropped

    async def ask(self, job: Job, item: Item) -> Call:
        messages: list[Message] = []
        started = time.monotonic()
        try:
            messages = await self.prompter.messages(item, job.shown_first, self.criteria)
            call = await self.read(job, messages, await self.client.chat(messages, schema=self.schema))
        except CallFailedError as failure:
            call = self.failed(job, messages, failure)
        return replace(call, seconds=time.monotonic() - started)

    async def read(self, job: Job, messages: Sequence[Message], reply: Reply) -> Call:
        # A label in a reply that was cut off may be a draft.
        parsed = read_reply("" if reply.cut_off else reply.text, self.criteria)
        said = without_reasoning(reply.text)
        if self._extractor and said and not parsed.complete and not reply.cut_off:
            second = await self._extract(self._extractor, said)
            extracted = read_reply("" if second.cut_off else second.text, self.criteria).values
            values = {name: value or extracted[name] for name, value in parsed.values.items()}
            parsed = ParsedReply(values, parsed.reason or said)
            reply = replace(reply, usage=reply.usage + second.usage)
        return self.answered(job, messages, reply, parsed)

    async def _extract(self, extractor: "Client", said: str) -> Reply:
        try:
            asked = prompts.extraction_messages(said, self.criteria)
            return await extractor.chat(asked, schema=prompts.schema(self.criteria, nullable=True))
        except StoppedError as stop:  # The first reply is paid for, so it is kept before the run stops.
            self.client.stop(stop)
        except CallFailedError as failure:
            return Reply("", usage=failure.usage or NOTHING_USED)
        return Reply("", usage=NOTHING_USED)


class LocalAsker(Asker):
    def __init__(self, judge: Judge, prompter: Prompter, model: local.LocalModel) -> None:
        super().__init__(judge, prompter)
        self._model = model

    async def ask(self, job: Job, item: Item) -> Call:
        sent: list[Message] = []
        values: dict[str, str | None] = {}
        lines, tokens, started = [], 0, time.monotonic()
        try:
            for asked in self.prompter.questions:
                [criterion] = asked
                messages = await self.prompter.messages(item, job.shown_first, asked)
                sent += messages
                answers = prompts.short_answers(criterion)
                chances, read = await asyncio.to_thread(
                    self._model.probabilities, messages, [*answers.values()]
                )
                values[criterion.name] = _likeliest(criterion, dict(zip(answers, chances, strict=True)))
                shown = (
                    f"{word} {chance:.0%}" for word, chance in zip(answers.values(), chances, strict=True)
                )
                lines.append(f"Probabilities for {criterion.name}: {', '.join(shown)}.")
                tokens += read
        except CallFailedError as failure:
            return self.failed(job, sent, failure)
        text = "\n".join(lines)
        call = self.answered(job, sent, Reply(text, usage=Usage(tokens, 0, 0.0)), ParsedReply(values, text))
        return replace(call, seconds=time.monotonic() - started)


def _likeliest(criterion: Criterion, chances: dict[str, float]) -> str:
    """The likeliest choice; for scores, the expected one."""
    if not criterion.numeric:
        return max(chances, key=chances.__getitem__)
    low, high = criterion.bounds
    expected = sum(float(value) * chance for value, chance in chances.items())
    return number_text(min(high, max(low, round(expected, 0 if criterion.scale == "likert" else 4))))


@asynccontextmanager
async def open_asker(
    store: Store, judge: Judge, budget: Budget | None = None, report: Report = lambda *_: None
) -> AsyncIterator[Asker]:
    settings = judge.settings
    if settings.kind == "local":
        name = settings.model.removeprefix(LOCAL)
        report(f"Loading {name}", None)
        model = await asyncio.to_thread(
            local.load,
            name,
            lambda share: report(f"{'Downloading' if share < 1 else 'Loading'} {name}", share),
        )
        report(None, None)
        yield LocalAsker(judge, await Prompter.build(store, settings), model)
        return
    async with AsyncExitStack() as clients:

        async def client(model: str, dropped: Sequence[str] = ()) -> "Client":
            return await clients.enter_async_context(await open_client(judge, model, budget, dropped))

        embedder = await client(settings.embeddings) if settings.embeddings and settings.examples else None
        extractor = await client(settings.extractor) if settings.extractor else None
        prompter = await Prompter.build(store, settings, embedder)
        yield EndpointAsker(judge, prompter, await client(settings.model, judge.dropped), extractor)


async def open_client(
    judge: Judge, model: str, budget: Budget | None, dropped: Sequence[str] = ()
) -> "Client":
    def build() -> "Client":
        from eyetoeye.llm.client import Client

        return Client(judge.endpoint(model), budget, dropped)

    # Importing openai takes long enough to let a lease lapse if it held up the event loop.
    return await asyncio.to_thread(build)
