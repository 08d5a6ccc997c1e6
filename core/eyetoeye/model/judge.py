"""A judge: settings that never change, limits that may, its calls, and how far it has come."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pydantic import Field, JsonValue

from eyetoeye.model.endpoint import DEFAULT_KEY, Endpoint, Price
from eyetoeye.model.item import Item
from eyetoeye.model.label import Side, Status
from eyetoeye.model.record import LARGEST_COUNT, Record
from eyetoeye.model.strategy import Strategy
from eyetoeye.model.task import Criterion, Name, Task

Orders = Literal["both", "random"]
State = Literal["active", "waiting", "paused", "stopped"]
"""A server runs only `active` judges. `waiting`: for `judge run`. `stopped`: by its endpoint or budget."""
Stage = Literal["running", "queued", "done", "paused", "stopped"]
"""What users are told. A `queued` judge waits for a server or `judge run`, or for items."""


class Design(Record):
    """What a user chooses about a judge."""

    model: Name
    """Also decides the judge's kind: see `judging.kinds`."""
    base_url: str | None = None
    key_env: str | None = DEFAULT_KEY
    parameters: dict[str, JsonValue] = Field(default_factory=dict)
    template: str = ""
    guidance: str = ""
    orders: Orders | None = "both"
    """None where nothing is shown first: for single responses, rules and panels."""
    strategy: Strategy = "none"
    k: int = Field(default=3, ge=1, le=50)
    embeddings: Name | None = None
    extractor: Name | None = None
    members: tuple[str, ...] = ()
    """The judges whose labels this one follows."""


class WorkedExample(Record):
    """An item, with people's consensus on each criterion."""

    key: int
    values: dict[str, str]
    # Absent, it stays out of the JSON and the repr, on which stored hashes and digests rest.
    item: Item | None = Field(default=None, repr=False, exclude_if=lambda item: item is None)
    """Its texts, if it came in a judge's file and is no item of the study."""


class Settings(Design):
    """What is stored for a judge and never changes: its design, and the task and examples it was given."""

    task: Task
    examples: tuple[WorkedExample, ...] = ()
    derived_from: str | None = None
    prompt_hash: str = ""

    @property
    def criteria(self) -> list[str]:
        """The names of those that it was made for."""
        return [criterion.name for criterion in self.task.criteria]


def surviving(asked: Task, now: Task) -> list[Criterion]:
    """The criteria of `asked` that the study still has, on a scale that means the same."""
    return [old for old in asked.criteria if now.kind == asked.kind and now.keeps(old)]


def outdated(asked: Task, now: Task) -> bool:
    """Whether anything in `asked` has been reworded, rescaled or deleted. Other criteria do not matter."""
    same = (asked.kind, asked.instructions) == (now.kind, now.instructions)
    return not same or any(criterion not in now.criteria for criterion in asked.criteria)


class Limits(Record):
    """How much a judge does, and how fast."""

    concurrency: int = Field(default=8, ge=1, le=512)
    deadline: float = Field(default=180.0, gt=0)
    budget: float | None = Field(default=None, ge=0)
    price: Price | None = None
    labelled_only: bool = False
    sample: int | None = Field(default=None, ge=1, le=LARGEST_COUNT)
    repeats: int = Field(default=1, ge=1, le=20)


class Judge(Record):
    id: int = 0
    """0 for one that is only being tried."""
    study_id: int
    name: str
    settings: Settings
    limits: Limits = Field(default_factory=Limits)
    state: State = "active"
    cause: str | None = None
    problem: str | None = None
    dropped: tuple[str, ...] = ()

    def endpoint(self, model: str | None = None) -> Endpoint:
        """Its endpoint, or the same for another of its models, such as the extractor."""
        fields = self.settings.model_dump(include={"model", "base_url", "key_env", "parameters"})
        fields |= self.limits.model_dump(include={"concurrency", "deadline", "price"})
        return Endpoint.checked(fields | ({"model": model} if model else {}), "The endpoint")


class Job(NamedTuple):
    """One call to make."""

    key: int
    shown_first: Side | None = None
    repeat: int = 0


@dataclass(frozen=True)
class Call:
    """A done job: its labels, or its failure. Not a `Record`, since a rule makes a million of them."""

    id: str
    job: Job
    values: dict[str, str | None]
    """Stored values by criterion, so a preference names the response and not its position."""
    status: Status = "ok"
    rationale: str | None = None
    cause: str | None = None
    error: str | None = None
    prompt: str | None = None
    reply: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    seconds: float | None = None
    payer: int | None = None
    """The judge whose budget paid for a trial."""
    confidences: dict[str, float] = field(default_factory=dict)
    """By criterion, for the values that came with one."""


class JudgeStatus(Record):
    """How far a judge has come. `done` and `total` count calls, so a pair asked in both orders is two."""

    name: str
    model: str
    state: Stage
    problem: str | None
    """Why it stopped, and what to do."""
    done: int
    total: int
    failures: dict[str, int]
    """Calls that gave no label, by cause."""
    input_tokens: int
    output_tokens: int
    cost: float | None
    """US dollars; None if the price is unknown."""
    calls_per_second: float | None
    seconds_left: float | None
    activity: str | None
    """What it is busy with besides calls, such as a download."""
    activity_share: float | None
    rubric_changed: bool
    """The instructions, or a criterion that it asks, differ from what it was given."""
    waiting: str | None = None
    """Why a running judge gets no replies just now, for how long, and what to do."""


class CostEstimate(Record):
    """What a judge's remaining calls will roughly take. `cost` is in US dollars, or None if unknown."""

    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
