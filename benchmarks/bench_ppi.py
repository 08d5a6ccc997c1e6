"""The corrected win rate on MT-Bench with most human votes hidden: its coverage, and the labels it saves.

Also tries a cross-fitted predictor in the verdict's place.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold
from threadpoolctl import threadpool_limits

import eyetoeye
from benchmarks.figures import Figure
from eyetoeye.api import sheets
from eyetoeye.figure import Estimate
from eyetoeye.stats import intervals
from eyetoeye.stats.intervals import SHARE, Array
from eyetoeye.stats.ppi import corrected_mean
from eyetoeye.stats.sheet import Sheet, known
from tests.harness import SHARED

DRAWS = 400
BUDGETS = (150, 300, 600)


def _mtbench() -> Sheet:
    folder = SHARED / "mtbench"
    with tempfile.TemporaryDirectory() as scratch:
        study = eyetoeye.connect(Path(scratch) / "ppi.duckdb").create_study("mtbench", folder / "task.toml")
        study.import_items(folder / "items.jsonl")
        study.import_labels(folder / "labels.csv")
        return next(sheets.load(study, {}).sheets())


def _features(sheet: Sheet, verdict: Array) -> Array:
    """The verdict, the lengths, the longer-response judge, and both models' record on this prompt."""
    longer = np.log((sheet.items.length[:, 0] + 1) / (sheet.items.length[:, 1] + 1))
    entry = sheet.items.block[:, None] * len(sheet.items.models) + sheet.items.model
    won = np.bincount(entry.ravel(), np.column_stack([verdict, 1 - verdict]).ravel())
    record = won[entry] / np.bincount(entry.ravel())[entry]
    return np.column_stack([verdict - 0.5, np.tanh(longer), np.sign(longer) / 4, record[:, 0] - record[:, 1]])


def _cross_fitted(features: Array, human: Array, prompt: Array) -> Array:
    """No item's prediction has seen a label on its own prompt."""
    predicted = np.empty(len(human))
    for train, test in GroupKFold(5).split(features, groups=prompt):
        rows = train[known(human[train])]
        model = Ridge(fit_intercept=False).fit(features[rows], human[rows] - 0.5)
        predicted[test] = features[test] @ model.coef_ + 0.5
    return predicted.clip(0, 1)


def _win_rates(models: Array, prompt: Array, human: Array, judge: Array | None) -> list[Estimate]:
    found = []
    for model in np.unique(models):
        item, is_b = np.nonzero(models == model)
        own = np.abs(is_b - human[item])
        if judge is None:
            found.append(intervals.mean(own[known(own)], prompt[item][known(own)]))
        else:
            found.append(corrected_mean(own, np.abs(is_b - judge[item]), prompt[item], SHARE).estimate)
    return found


def _hidden(rng: np.random.Generator, human: Array, budget: int) -> Array:
    return np.where(rng.permutation(len(human)) < budget, human, np.nan)


def run() -> Iterator[Figure]:
    threadpool_limits(1)
    sheet, rng = _mtbench(), np.random.default_rng(0)
    verdict, rated = sheet.score(sheet.judges[0].verdicts), sheet.votes > 0
    features, verdict = _features(sheet, verdict)[rated], verdict[rated]
    models, prompt, human = sheet.items.model[rated], sheet.items.block[rated], sheet.human_scores[rated]
    truths = [float(each.value or 0) for each in _win_rates(models, prompt, human, None)]
    by_prompt = [np.flatnonzero(prompt == each) for each in np.unique(prompt)]

    def covered(found: list[Estimate]) -> list[bool]:
        return [
            not (each.above(truth) or each.below(truth)) for each, truth in zip(found, truths, strict=True)
        ]

    for budget in BUDGETS:
        values, ours, judges = [], [], []
        for _ in range(DRAWS):
            sample = _hidden(rng, human, budget)
            predictors = (None, verdict, _cross_fitted(features, sample, prompt))
            values.append(
                [[e.value for e in _win_rates(models, prompt, sample, each)] for each in predictors]
            )
            # An interval speaks of new prompts, so coverage is counted on prompts drawn anew.
            drawn = [by_prompt[place] for place in rng.integers(len(by_prompt), size=len(by_prompt))]
            rows, anew = np.concatenate(drawn), np.repeat(np.arange(len(drawn)), list(map(len, drawn)))
            ours += covered(_win_rates(models[rows], anew, _hidden(rng, human[rows], budget), verdict[rows]))
            judges += covered(_win_rates(models[rows], anew, verdict[rows], None))
        alone, *errors = ((np.array(values) - truths) ** 2).mean(axis=0)
        plain, fitted = (float((alone / error).mean()) for error in errors)
        where, coverage = f"{budget} of {len(human):,} pairs labelled", float(np.mean(ours))
        judge_alone = f"{np.mean(judges):.1%} for the judge alone"
        yield Figure(f"coverage, {where}", f"{coverage:.1%}", judge_alone, "93% or more", coverage >= 0.93)
        yield Figure(
            f"label saving, {where}", f"{plain:.2f} times", "1 for people alone", "above 1", plain > 1
        )
        yield Figure(
            f"label saving when cross-fitted, {where}",
            f"{fitted:.2f} times",
            f"{plain:.2f} for plain PPI++",
            "above plain PPI++",
            fitted > plain,
        )
