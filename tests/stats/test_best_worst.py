"""Rankings leave figures true. Best-and-worst does not, and every figure that it moves says so."""

import numpy as np
import pytest

from benchmarks.bench_ranking import PAIRS, RATINGS, qualities
from tests.support.labelling import number_of
from tests.support.ranking import RankingTab, ranked_study

PROMPTS, WARNING = 300, "Best-and-worst cards"


def simulated(workspace, ask):
    """A person answers every card by noisy qualities, and a judge labels every pair with more noise."""
    rng = np.random.default_rng(3)
    quality = qualities(rng, PROMPTS)
    judged = quality + rng.normal(size=quality.shape)
    study = ranked_study(workspace, PROMPTS, len(RATINGS), ask, ask)
    tab = RankingTab(workspace, study, "ann")

    def answer(card):
        order = (-quality[number_of(card)]).argsort().tolist()
        ranks = (
            {each: at + 1 for at, each in enumerate(order)}
            if ask == "ranking"
            else {order[0]: 1, order[-1]: 2}
        )
        return tab.answer(card, ranks)

    while tab.card:
        tab.sync(*map(answer, tab.cards.values()))
    ids = [(id, *map(int, id.split("-")[1:])) for id in study.items()["id"]]
    study.import_labels(
        [
            {
                "item_id": id,
                "rater": "judge",
                "kind": "judge",
                "value": "a" if judged[at, a] > judged[at, b] else "b",
            }
            for id, at, a, b in ids
        ]
    )
    return study


def test_best_and_worst_widens_gaps_and_flatters_a_judge_and_says_so_where_a_ranking_does_neither(workspace):
    studies = simulated(workspace, "ranking"), simulated(workspace, "best-worst")
    assert [len(study.labels().query("rater == 'ann'")) for study in studies] == [
        PROMPTS * len(PAIRS),
        PROMPTS * 7,
    ]
    whole, extreme = (study.report() for study in studies)
    for system, truth in enumerate(RATINGS):
        rating = whole.figure("bradley_terry", "humans", subject=f"secret-model-{system}")
        assert rating.value == pytest.approx(truth, abs=rating.high - rating.low)
    for metric, rater, subject in [
        ("bradley_terry", "humans", "secret-model-0"),
        ("win_rate", "humans", "secret-model-0"),
        ("kappa", "judge", None),
    ]:
        true, moved = (report.figure(metric, rater, subject=subject) for report in (whole, extreme))
        assert moved.value - true.value > (true.high - true.low) / 4, "both come from the same opinions"
    for true, moved in zip(whole.figures, extreme.figures, strict=True):
        same = (true.metric, true.rater, true.subject) == (moved.metric, moved.rater, moved.subject)
        if same and moved.rater != "ann" and moved.value not in (None, true.value):
            assert WARNING in (moved.note or ""), moved
    assert WARNING in extreme.methods
    assert WARNING in " ".join(extreme.verdicts[0].reasons)
    assert WARNING in extreme.to_html()
    assert WARNING not in str(whole.to_dict())
    assert "came from rankings" in whole.methods
