"""Studies whose report could take minutes."""

import pytest

from eyetoeye import Task
from tests.support.labelled import BINARY, CATEGORIES, labelled


def with_criteria(count):
    return Task(kind="single", criteria=[BINARY | {"name": f"c{n}"} for n in range(count)])


def with_options(count):
    return Task(kind="single", criteria=[CATEGORIES | {"options": [f"o{n}" for n in range(count)]}])


@pytest.mark.filterwarnings("error:With over")
@pytest.mark.parametrize(("task", "most"), [(with_criteria, 200), (with_options, 1000)])
def test_a_very_large_task_is_taken_with_a_warning(workspace, task, most):
    study = workspace.create_study("full", task(most))
    for attempt in (study.change_task, lambda larger: workspace.create_study("over", larger)):
        with pytest.warns(UserWarning, match="can take minutes"):
            attempt(task(most + 1))
    assert study.task == workspace.study("over").task == task(most + 1)


def test_of_very_many_judges_the_busiest_are_paired_and_all_get_a_verdict(workspace):
    judges = {f"judge{n:02}": ["yes", "no"] for n in range(51)} | {"judge07": ["yes"]}
    report = labelled(workspace, BINARY, judges | {"ann": ["yes", "yes"]}).report()
    paired = {pair[side] for pair in report.to_dict()["comparisons"] for side in ("first", "second")}
    assert paired == judges.keys() - {"judge07"}
    assert len(report.verdicts) == 51
    assert "Only the 50 judges with the most labels" in report.methods
