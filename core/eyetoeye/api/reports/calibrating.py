"""Finding a study's judges and criteria in the earlier study whose error rates correct them."""

from collections.abc import Iterator

from eyetoeye.api.base import StudyBase, id_of, store_of
from eyetoeye.api.reports import sheets
from eyetoeye.errors import EyetoeyeError
from eyetoeye.model.judge import Design
from eyetoeye.model.label import Rater
from eyetoeye.model.task import Criterion, Task
from eyetoeye.stats import monitoring
from eyetoeye.stats.sheet import Sheet
from eyetoeye.stats.standings import Leaderboard
from eyetoeye.store import labels, studies

_ADDRESS = ("base_url", "key_env")
"""Where a model is served says nothing of how it judges."""


class Calibrator:
    """Corrects the sheets of `source` by the study called `name`. Raises if they have nothing in common."""

    def __init__(self, source: sheets.Source, name: str) -> None:
        store, own = store_of(source.study), source.study.name
        study = StudyBase(store, studies.find_study(store, name))
        if id_of(study) == id_of(source.study):
            raise EyetoeyeError(
                f"{own!r} is corrected by its own labels anyway. Calibrate from another study."
            )
        self._task, self._earlier = source.task, sheets.load(study, {})
        self._judges = _judges(self._earlier.raters)
        if not self._judges.keys() & (here := _judges(source.raters)).keys():
            raise EyetoeyeError(
                f"Error rates are taken from the judge of the same name, but {own!r} has "
                f"{', '.join(here) or 'no judge'}, and {name!r} has {', '.join(self._judges) or 'no judge'}."
            )
        if not _shared_criteria(source.task, self._earlier.task):
            raise EyetoeyeError(f"{own!r} and {name!r} have no criterion of the same name and scale.")

    def apply(
        self, sheet: Sheet, boards: list[Leaderboard]
    ) -> tuple[list[Leaderboard], list[monitoring.Calibration]]:
        """The sheet's `boards` with carried corrections, and an account for each judge."""
        criterion = _shared_criteria(self._task, self._earlier.task).get(sheet.criterion.name)
        problems, remarks = {}, {}
        for judge in sheet.judges:
            if criterion is None:
                problems[judge.name] = "That study has no criterion of this name and scale."
            elif judge.name not in self._judges:
                problems[judge.name] = "That study has no judge of this name."
            else:
                remarks[judge.name] = tuple(self._changes(judge.rater, sheet.criterion, criterion))
        # Read with this study's criterion, the classes have the same places in both.
        earlier = self._earlier.sheet(sheet.criterion) if criterion else None
        return monitoring.calibrate(
            sheet, boards, monitoring.Earlier(self._earlier.study.name, earlier, problems, remarks)
        )

    def _changes(self, judge: Rater, criterion: Criterion, then: Criterion) -> Iterator[str]:
        now, before = _design(judge), _design(self._judges[judge.name])
        if not (judge.settings and self._judges[judge.name].settings):
            yield "An imported judge has no settings, so only its name shows that it is the same one."
        elif differing := [name for name in now if now[name] != before[name]]:
            yield f"The two judges' settings differ ({', '.join(differing)}), so their errors may too."
        wording = (criterion.description, criterion.anchors, self._task.instructions)
        if wording != (then.description, then.anchors, self._earlier.task.instructions):
            yield "The two studies' rubrics are worded differently."


def earlier_studies(study: StudyBase, judge: str | None) -> list[str]:
    """The other studies that have this judge and one of the study's criteria."""
    store, task = store_of(study), study.task
    return [
        name
        for name, other in studies.study_ids(store).items()
        if other != id_of(study)
        and judge in _judges(tuple(labels.raters(store, other)))
        and _shared_criteria(task, studies.get_study(store, other).task)
    ]


def revision_of(study: StudyBase, name: str) -> str:
    """The revision of the study of that name, in the same database."""
    return studies.revision(store_of(study), studies.find_study(store_of(study), name).id)


def _judges(raters: tuple[Rater, ...]) -> dict[str, Rater]:
    return {rater.name: rater for rater in raters if rater.kind == "judge" and not rater.excluded}


def _shared_criteria(task: Task, earlier: Task) -> dict[str, Criterion]:
    """The `earlier` task's criteria whose labels mean the same in both."""
    return {
        old.name: old
        for old in earlier.criteria
        if task.kind == earlier.kind and task.keeps(old) and earlier.keeps(task.criterion(old.name))
    }


def _design(judge: Rater) -> dict[str, object]:
    """The settings that can change a judge's labels. An example's key differs from study to study."""
    fields = {name: field for name, field in Design.model_fields.items() if name not in _ADDRESS}
    examples = judge.settings.get("examples")
    shown = (
        [each.get("values") for each in examples if isinstance(each, dict)]
        if isinstance(examples, list)
        else []
    )
    return {name: judge.settings.get(name) or None for name in fields} | {"examples": shown}
