"""A study's figures."""

from collections.abc import Iterable, Mapping

from eyetoeye.api.base import StudyBase
from eyetoeye.api.judge_views import judge_names
from eyetoeye.api.report import Report
from eyetoeye.errors import unknown
from eyetoeye.figure import EPSILON
from eyetoeye.store import facts, labels


class Reporting(StudyBase):
    def report(self, *, where: Mapping[str, object] | None = None, epsilon: float = EPSILON) -> Report:
        """Every figure, with a verdict on each judge.

        `where` narrows it by `criterion`, `model`, `annotator`, `judge` or any metadata field.
        `epsilon` is the judge's head start: 0.2 for experts, 0.15 for skilled raters, 0.1 for crowds.
        """
        from eyetoeye.api.results import compute

        texts = {key: str(v).lower() if isinstance(v, bool) else str(v) for key, v in (where or {}).items()}
        return Report(compute(self, texts, epsilon))

    def set_family(self, judge: str, models: Iterable[str]) -> None:
        """Say which of the items' models are the judge's own, for the check on self-preference."""
        chosen = [models] if isinstance(models, str) else list(models)
        with self._store.held():
            if judge not in (judges := judge_names(self)):
                raise unknown("judge", judge, judges)
            known = facts.model_names(self._store, self._id)
            for model in chosen:
                if model not in known:
                    raise unknown("model", model, known[:50])
            labels.set_family(self._store, self._id, judge, chosen)
