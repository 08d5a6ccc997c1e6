"""A judge whose label is the vote of other judges."""

import json
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from pydantic import JsonValue

from eyetoeye.errors import EyetoeyeError
from eyetoeye.judging.kinds.base import ComputedKind, computed_call
from eyetoeye.model.judge import Call, Design, Job, Judge, Settings
from eyetoeye.model.task import Criterion, Task, number_text
from eyetoeye.store import jobs
from eyetoeye.store.access import Store


class PanelKind(ComputedKind):
    prefix = "panel"
    has_members = True
    title = "Panel"
    about = "The commonest label of two or more judges, or their median score. It makes no calls."
    field = "Members"
    missing = "Choose two or more of this study's judges first."

    def claims(self, model: str) -> bool:
        """Only the word itself, since "panel-7b" may be a model at an endpoint."""
        return model == self.prefix

    def settings(self, design: Design, task: Task) -> Settings:
        if len(set(design.members)) < max(2, len(design.members)):
            raise EyetoeyeError("A panel needs two or more different judges.")
        return super().settings(design, task)

    def summary(self, judge: Judge) -> str:
        return f"A panel of {', '.join(judge.settings.members)}"

    def provenance(self, settings: Mapping[str, JsonValue]) -> str:
        return f"a panel of {json.dumps(settings.get('members'), ensure_ascii=False)}"

    def label(self, store: Store, judge: Judge, due: Sequence[Job]) -> list[Call]:
        members, criteria = judge.settings.members, judge.settings.task.criteria
        answers: dict[tuple[int, str], dict[int, list[str | None]]] = defaultdict(lambda: defaultdict(list))
        for label in jobs.judge_labels(store, judge.study_id, list(members), [job.key for job in due]):
            answers[label.item_key, label.criterion][label.rater_id].append(label.value)
        calls = []
        for job in due:
            values: dict[str, str | None] = {}
            tallies, cause = [], None
            for criterion in criteria:
                merged = (criterion.merged(given) for given in answers[job.key, criterion.name].values())
                votes = [value for value in merged if value is not None]
                quorum = len(votes) > len(members) / 2
                split = "tie" if criterion.scale == "preference" else None
                values[criterion.name] = (vote(votes, criterion) or split) if quorum else None
                if values[criterion.name] is None:
                    cause = "split vote" if quorum else "too few votes"
                tallies.append(f"Votes on {criterion.name}: {', '.join(sorted(votes)) or 'none'}.")
            calls.append(computed_call(job, values, " ".join(tallies), cause))
        return calls


def vote(values: Iterable[str], criterion: Criterion) -> str | None:
    """The median of scores, or else the commonest choice. None if two are as common."""
    if criterion.numeric:
        return number_text(statistics.median(map(float, values)))
    first, *others = statistics.multimode(values)
    return None if others else first
