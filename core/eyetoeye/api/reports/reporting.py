"""A study's figures."""

from collections.abc import Iterable, Mapping

from eyetoeye.api.base import StudyBase, judge_names
from eyetoeye.api.reports.report import Report
from eyetoeye.errors import EyetoeyeError, unknown
from eyetoeye.model.label import NO_FAMILY
from eyetoeye.model.standard import Standard
from eyetoeye.store import facts, labels, studies


class Reporting(StudyBase):
    def report(
        self,
        *,
        where: Mapping[str, object] | None = None,
        by: str | None = None,
        epsilon: float | None = None,
        calibrate_from: str | None = None,
    ) -> Report:
        """Every figure, with a verdict on each judge.

        `where` narrows it by `criterion`, `model`, `annotator`, `judge` or any metadata field.
        `by` is a metadata field, whose values are then compared in the models' place. Dates can be
        gathered, as in `date:week`.
        `calibrate_from` names a study with human labels. Each judge is corrected by the errors that the judge
        of its name made there, so this study needs no human labels.
        `epsilon` is for this report alone: half of it takes the place of the `standard`'s tolerance.
        """
        from eyetoeye.api.reports.results import compute

        texts = {key: str(v).lower() if isinstance(v, bool) else str(v) for key, v in (where or {}).items()}
        standard = self.standard
        if epsilon is not None:
            if not 0 <= epsilon < 1:
                raise EyetoeyeError(f"Epsilon must be from 0 to below 1, not {epsilon}.")
            standard = standard.model_copy(update={"tolerance": epsilon / 2})
        return Report(compute(self, texts, standard, by, calibrate_from))

    def change_standard(self, **changes: object) -> Standard:
        """Change the named fields of the `Standard`, such as `tolerance=0.05` or `recalls={"no": 0.9}`."""
        with self._store.held():
            before = self.standard
            standard = Standard.checked(before.model_dump() | changes, "The standard")
            classes = dict.fromkeys(name for criterion in self.task.criteria for name in criterion.classes)
            for name in standard.recalls.keys() - before.recalls.keys() - classes.keys():
                raise unknown("class", name, classes)
            studies.set_standard(self._store, self._id, standard)
        return standard

    def set_family(self, judge: str, models: Iterable[str], *, by_name: bool = True) -> None:
        """Say which of the items' models are the judge's own, for the check on self-preference.

        With no models, any of the judge's name counts, unless `by_name` is false.
        """
        chosen = [models] if isinstance(models, str) else list(models)
        with self._store.held():
            if judge not in (judges := judge_names(self)):
                raise unknown("judge", judge, judges)
            known = facts.model_names(self._store, self._id)
            for model in chosen:
                if model not in known:
                    raise unknown("model", model, known[:50])
            labels.set_family(self._store, self._id, judge, chosen if chosen or by_name else list(NO_FAMILY))
