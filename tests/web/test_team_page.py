import warnings

import pytest

from eyetoeye.api.teamwork import completion
from tests.support.labelling import Tab, pair_study


def test_progress_says_how_complete_the_study_is_and_who_has_not_started(workspace, form):
    study = pair_study(workspace, 4)
    for name in ("ann", "bob", "cy"):
        workspace.invite(name, studies="pairs")
    workspace.revoke("cy")
    Tab(workspace, study, "ann").label(3)
    bob = Tab(workspace, study, "bob")
    form.open("team", study="pairs")
    assert "3 of 8 planned labels. Complete: 0 of 4 items." in form.text
    assert "**Not started:** bob \n" in form.text
    bob.label()
    form.run()
    assert "7 of 8 planned labels. Complete: 3 of 4 items." in form.text
    assert "Not started" not in form.text


def test_a_study_is_complete_exactly_when_its_queue_runs_dry(workspace):
    study = pair_study(workspace, 10)
    study.change_plan(labels_per_item=2, overlap=0.3)
    Tab(workspace, study, "ann").label()
    state = completion(study)
    assert (state.labels_done, state.labels, state.items_done) == (10, 13, 7)
    Tab(workspace, study, "bob").label()
    state = completion(study)
    assert (state.labels_done, state.items_done) == (13, 10)
    study.exclude("ann")
    assert completion(study).labels_done == 3


def test_a_quota_for_an_unknown_name_warns_and_holds_once_they_are_invited(workspace, cli):
    study = pair_study(workspace, 3)
    workspace.invite("ann", studies="pairs")
    with warnings.catch_warnings(action="error"):
        study.change_plan(quotas={"ann": 2, "owner": 1})
    with pytest.warns(UserWarning, match="called 'Anne'.*Did you mean 'ann'"):
        study.change_plan(quotas={"Anne": 1})
    assert cli("plan", "pairs", "quotas.bob=2").stderr.count("called 'bob'") == 1
    workspace.invite("bob", studies="pairs")
    assert len(Tab(workspace, study, "bob").label()) == 2


def test_a_plan_form_left_open_saves_only_what_was_changed_in_it(workspace, form):
    study = pair_study(workspace, 1)
    form.open("team", study="pairs")
    with pytest.warns(UserWarning):
        study.change_plan(labels_per_item=3, overlap=0.255, show_judge=True, quotas={"anne": 1})
    for quota in (5, 6):
        form.widget("Quota: most items per person").set_value(quota)
        form.press("Save the plan")
        plan = study.plan
        assert (plan.quota, plan.labels_per_item, plan.overlap, plan.show_judge) == (quota, 3, 0.255, True)
        assert form.widget("People per item").value == 3
    assert "Nobody in this study is called 'anne'" in form.text
    form.widget("Targeted items mixed in").set_value(60)
    form.widget("Gold items mixed in").set_value(60)
    form.press("Save the plan")
    assert "a tenth of the items" in form.text
