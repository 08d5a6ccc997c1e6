"""Adding and running a study's judges."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, Unpack

from pydantic import JsonValue

from eyetoeye.api.base import StudyBase, judge_names, located, store_of
from eyetoeye.api.guidance import from_modes, tuned_by
from eyetoeye.errors import EyetoeyeError, unknown
from eyetoeye.judging import drafting, estimates, finishing
from eyetoeye.judging.kinds import kind_of
from eyetoeye.judging.kinds.panel import PanelKind
from eyetoeye.judging.prompts import load_template
from eyetoeye.llm.running import run_sync
from eyetoeye.model.endpoint import DEFAULT_KEY
from eyetoeye.model.judge import CostEstimate, Design, Judge, JudgeStatus, Limits, Orders
from eyetoeye.model.strategy import Strategy
from eyetoeye.store import calls, judge_totals, judges

if TYPE_CHECKING:
    import pandas as pd


class LimitOptions(TypedDict, total=False):
    concurrency: int
    deadline: float
    budget: float | None
    price: tuple[float, float] | None
    labelled_only: bool
    sample: int | None
    repeats: int


class Judging(StudyBase):
    def add_judge(
        self,
        name: str,
        *,
        model: str,
        criteria: Sequence[str] | str = (),
        base_url: str | None = None,
        key_env: str | None = DEFAULT_KEY,
        parameters: Mapping[str, JsonValue] | None = None,
        prompt: str | Path | None = None,
        guidance: str = "",
        modes: Sequence[str] = (),
        orders: Orders = "both",
        strategy: Strategy = "none",
        k: int = 3,
        embeddings: str | None = None,
        extractor: str | None = None,
        paused: bool = False,
        **limits: Unpack[LimitOptions],
    ) -> None:
        """Add a judge, which a running server starts on at once unless it is `paused`.

        `model` is a name at `base_url`, or `rule:longer`, `rule:overlap`, or `local:` and a hub id or folder.
        `criteria` names those that it is asked; by default, all that are in use.
        `prompt` is a preset's name or a template file. `strategy` and `k` choose examples from people's
        labels. `embeddings` and `extractor` are further models at the same endpoint. For `limits`, see
        `limit_judge`. Notes from the failure `modes` are added to the `guidance`.
        """
        drafted = from_modes(self, modes)
        guidance = "\n\n".join(filter(None, [guidance, drafted.text]))
        model = kind_of(model).resolved(model)
        template = "" if prompt is None else load_template(prompt)
        design = {"model": model, "base_url": base_url, "key_env": key_env, "parameters": parameters or {}}
        design |= {"template": template, "guidance": guidance, "orders": orders, "extractor": extractor}
        examples = {"strategy": strategy, "k": k, "embeddings": embeddings}
        with self._store.held():
            chosen = Design.checked(design | examples, "The judge")
            asked = [criteria] if isinstance(criteria, str) else criteria
            judge = draft(self, name, chosen, Limits.checked(limits, "A limit"), asked)
            keep(self, judge, paused=paused, tuned_on=drafted.tuned_on)

    def add_panel(self, name: str, members: Sequence[str]) -> None:
        """Add a judge whose label is the vote of other judges: the commonest choice, or the median score."""
        with self._store.held():
            keep(self, draft(self, name, Design(model=PanelKind.prefix, members=tuple(members)), Limits()))

    def judges(self) -> list[JudgeStatus]:
        """Each judge's progress, failures and cost. Judges known only from imported labels are not listed."""
        return judge_totals.statuses(self._store, self._id)

    def run_judges(
        self,
        *names: str,
        batch: bool = False,
        retry: bool = False,
        progress: Callable[[list[JudgeStatus]], object] | None = None,
    ) -> list[JudgeStatus]:
        """Run the named judges to their end, or else all but those paused by hand. Raises if one stops.

        `batch` sends the calls to the provider's Batch API. `retry` also repeats calls that gave no label.
        """
        with self._store.held(share=True):
            every = judges.study_judges(self._store, self._id)
            if not every:
                raise EyetoeyeError(f"The study {self.name!r} has no judge to run. Add one first.")
            chosen = [find(self, name) for name in dict.fromkeys(names)]
            chosen = chosen or [judge for judge in every if judge.state != "paused"]

            def look() -> list[JudgeStatus]:
                return [status for status in self.judges() if not names or status.name in names]

            for judge in chosen if retry else ():
                judges.retry_failures(self._store, judge.id)
            run_sync(finishing.run_to_end(self._store, chosen, batch, lambda: progress and progress(look())))
            ended = look()
        if progress:
            progress(ended)
        if stops := [f"{status.name!r} stopped. {status.problem}" for status in ended if status.problem]:
            raise EyetoeyeError("\n".join(stops))
        return ended

    def pause_judge(self, name: str) -> None:
        """Start no more calls, in any process, and cancel those in flight. Resuming makes them again."""
        judges.set_state(self._store, find(self, name).id, "paused")

    def resume_judge(self, name: str, *, retry: bool = False) -> None:
        """Let a running server go on with the judge. `retry` also repeats calls that gave no label."""
        judge = find(self, name)
        judges.set_state(self._store, judge.id, "active")
        if retry:
            judges.retry_failures(self._store, judge.id)

    def limit_judge(self, name: str, **limits: Unpack[LimitOptions]) -> None:
        """Change the given limits, also during a run. None lifts one.

        `concurrency`: calls at once. `deadline`: seconds for one attempt. `budget`: US dollars in all.
        `price`: dollars for a million input and output tokens. `labelled_only`: only items that people
        labelled. `sample`: only so many random items. `repeats`: how often each question is asked.
        """
        judge = find(self, name)
        changed = Limits.checked(dict(judge.limits) | dict(limits), "A limit")
        drafting.check_limits(judge.model_copy(update={"limits": changed}))
        judges.set_limits(self._store, judge, changed)

    def remove_judge(self, name: str) -> None:
        """Remove a judge that has given no label, such as one with a misspelt model."""
        judges.remove_judge(self._store, find(self, name))

    def estimate_judge(self, name: str, *, batch: bool = False) -> CostEstimate:
        """Roughly what the judge's remaining calls will take. Sends nothing."""
        with self._store.held():
            return estimates.estimate(self._store, find(self, name), batch=batch)

    def judge_calls(self, name: str) -> "pd.DataFrame":
        """Every call of the judge, newest first, with its prompt, raw reply, tokens and cost."""
        table: pd.DataFrame = calls.call_table(self._store, find(self, name).id, False, None).to_pandas()
        return table


def find(study: StudyBase, name: str) -> Judge:
    known = {judge.name: judge for judge in judges.study_judges(*located(study))}
    if name in known:
        return known[name]
    if name in judge_names(study):
        raise EyetoeyeError(f"{name!r} was imported as labels alone, so it has no settings, prompt or calls.")
    raise unknown("judge", name, known)


def draft(study: StudyBase, name: str, design: Design, limits: Limits, criteria: Sequence[str] = ()) -> Judge:
    """Check the design, and give a judge that is not yet stored: preview it, try it, or `keep` it."""
    return drafting.draft(*located(study), name, design, limits, criteria)


def keep(study: StudyBase, judge: Judge, *, paused: bool = False, tuned_on: Sequence[int] = ()) -> None:
    tuned_on = [*tuned_on, *tuned_by(study, judge.settings.guidance)]
    started = judge.model_copy(update={"state": "waiting" if paused else "active"})
    judges.add_judge(
        store_of(study), started, [*tuned_on, *(example.key for example in judge.settings.examples)]
    )
