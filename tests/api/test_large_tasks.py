"""The limits that keep a report from taking minutes."""

import pytest

from eyetoeye import EyetoeyeError, Task
from eyetoeye.api.base import store_of
from eyetoeye.api.new_studies import new_study
from tests.support.labelled import BINARY, CATEGORIES, labelled


def with_criteria(count):
    return Task(kind="single", criteria=[BINARY | {"name": f"c{n}"} for n in range(count)])


def with_options(count):
    return Task(kind="single", criteria=[CATEGORIES | {"options": [f"o{n}" for n in range(count)]}])


SIZES = pytest.mark.parametrize(("task", "most"), [(with_criteria, 200), (with_options, 1000)])


@SIZES
def test_a_task_beyond_a_limit_is_refused(workspace, task, most):
    study = workspace.create_study("full", task(most))
    for attempt in (study.change_task, lambda larger: workspace.create_study("over", larger)):
        with pytest.raises(EyetoeyeError, match=f"at most {most:,} "):
            attempt(task(most + 1))
    assert (workspace.studies(), study.task) == (["full"], task(most))


@SIZES
def test_a_stored_study_beyond_a_limit_opens_and_can_be_reworded(workspace, task, most):
    with new_study(store_of(workspace), "stored", task(most + 1)):
        pass
    study = workspace.study("stored")
    study.change_task(task(most + 1).model_copy(update={"instructions": "Be fair."}))
    with pytest.raises(EyetoeyeError, match="at most"):
        study.change_task(task(most + 2))
    assert (study.task.instructions, study.task.criteria) == ("Be fair.", task(most + 1).criteria)


def test_of_very_many_judges_the_busiest_are_paired_and_all_get_a_verdict(workspace):
    judges = {f"judge{n:02}": ["yes", "no"] for n in range(51)} | {"judge07": ["yes"]}
    report = labelled(workspace, BINARY, judges | {"ann": ["yes", "yes"]}).report()
    paired = {pair[side] for pair in report.to_dict()["comparisons"] for side in ("first", "second")}
    assert paired == judges.keys() - {"judge07"}
    assert len(report.verdicts) == 51
    assert "Only the 50 judges with the most labels" in report.methods
