"""The methods paragraph: who labelled what, how it was counted, and a fingerprint of the data."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Mapping
from importlib.metadata import version

import numpy as np

from eyetoeye.api.reports import design, recruitment
from eyetoeye.api.reports.sheets import METADATA, Source
from eyetoeye.judging.kinds import provenance
from eyetoeye.model.figure import Estimate, counted
from eyetoeye.model.standard import Standard
from eyetoeye.model.task import Criterion, number_text
from eyetoeye.stats import sampling
from eyetoeye.stats.findings import Findings
from eyetoeye.stats.intervals import RESAMPLES
from eyetoeye.stats.monitoring import Calibration
from eyetoeye.stats.sheet import MOST_PAIRED, Judged, Labels, Sheet, known
from eyetoeye.stats.sorting import distinct
from eyetoeye.stats.standings import Leaderboard

_CARRIED = "Errors are carried over as by Rogan and Gladen (1978), with both studies resampled by prompt."
_DRIFT = "Drift was tested at 5% by a sequential Bayes factor on each class's recall."


class Methods:
    """Writes the methods paragraph. `add` each sheet in turn, so that only one is in memory at a time."""

    def __init__(self, source: Source, where: Mapping[str, str], standard: Standard) -> None:
        self._source, self._where, self._standard = source, where, standard
        self._counts: Counter[tuple[str, str]] = Counter()
        self._labelled = np.zeros(len(source.items), bool)
        self._people: set[int] = set()
        self._analyses: dict[str, None] = {}
        self._work = design.Work(source)
        items = source.items
        self._digest = hashlib.sha256(json.dumps(items.models).encode())
        for column in (items.position, items.cluster, items.length, items.formatting, items.model):
            self._digest.update(column[items.chosen].tobytes())
        if items.tied[items.chosen].any():
            self._digest.update(items.tied[items.chosen].tobytes())
        if items.groups:
            self._digest.update(
                json.dumps(items.groups.names).encode() + items.groups.group[items.chosen].tobytes()
            )

    def add(self, sheet: Sheet, found: Findings) -> None:
        self._analyses |= dict.fromkeys(self._analysed(sheet, found))
        people = sheet.all_people
        self._labelled[people.item] = True
        self._work.add(people)
        self._people.update(np.flatnonzero(np.bincount(people.rater)).tolist())
        self._counts["", "labels"] += len(people)
        self._counts["", "saw judge"] += int(people.saw_judge.sum())
        self._counts["", "out of turn"] += sampling.out_of_turn(sheet)
        self._counts["", "imported"] += int(np.count_nonzero(people.assumed_random))
        self._counts["", "gold"] += len(sheet.gold)
        for judge in sheet.judges:
            self._counts[judge.name, "labels"] += int(known(judge.values).sum())
            self._counts[judge.name, "failed"] += len(judge.failed)
            self._counts[judge.name, "tuned"] = max(self._counts[judge.name, "tuned"], judge.tuned_on)
            self._counts[judge.name, "orders"] += _second_orders(judge)
        self._digest.update(sheet.criterion.name.encode())
        judges = sorted(sheet.judges, key=lambda judge: judge.name)
        for labels in (people, sheet.gold, *(judge.calls for judge in judges)):
            self._hash(labels)
        if len(sheet.people) < len(people):
            self._hash(sheet.people)
        if len(sheet.by_label):
            self._hash(sheet.by_label)
        if sheet.sampling.chance is not None:
            self._digest.update(sheet.sampling.chance[sheet.people.item].tobytes())
        for judge in judges:
            self._digest.update(self._source.items.position[judge.failed].tobytes())
            self._hash(judge.reruns)

    def add_calibrations(self, found: list[Calibration]) -> None:
        for each in found:
            self._analyses[f"For {each.criterion}: {each.statement}"] = None
            self._digest.update(json.dumps([recall.earlier.text(".6f") for recall in each.recalls]).encode())
            if each.carried:
                self._analyses[_CARRIED] = None
            if each.evidence is not None:
                self._analyses |= dict.fromkeys([str(each.finding), _DRIFT])

    def _analysed(self, sheet: Sheet, found: Findings) -> Iterator[str]:
        """A sentence for each method that gave a figure on this sheet."""
        yield from sampling.methods(sheet)
        if any(map(_second_orders, sheet.judges)):
            yield _merging(sheet.criterion)
        if len(sheet.judges) > MOST_PAIRED:
            yield f"Only the {MOST_PAIRED} judges with the most labels were compared two by two."
        judged = found.agreement.judges.values()
        yield from found.agreement.rules
        if any(metrics["alt_test_winning_rate"].value is not None for metrics in judged):
            yield (
                "The alternative annotator test is reported, and decides no verdict "
                f"(Calderon, Reichart and Dror 2025; ε = {self._standard.epsilon:g})."
            )
        for board in found.leaderboards:
            yield from _of_leaderboard(board, by_ppi=not sampling.rests_on_recalls(sheet))

    def _hash(self, labels: Labels) -> None:
        present = np.bincount(labels.rater) > 0
        names = [self._source.raters[place].name for place in np.flatnonzero(present)]
        self._digest.update(json.dumps(names).encode())
        rater = (present.cumsum() - 1)[labels.rater]
        for column in (
            self._source.items.position[labels.item],
            rater,
            labels.value,
            labels.first,
            labels.picked,
        ):
            self._digest.update(column.tobytes())

    @property
    def fingerprint(self) -> str:
        return self._digest.hexdigest()[:16]

    def paragraph(self) -> str:
        return " ".join([*self._study(), *self._humans(), *self._judges(), *self._analysis()])

    def _study(self) -> Iterator[str]:
        items = self._source.items
        size = counted(
            int(items.chosen.sum()),
            "pair of responses" if items.pairwise else "response",
            "pairs of responses" if items.pairwise else "",
        )
        prompts = counted(distinct(items.cluster[items.chosen]), "prompt")
        criteria = ", ".join(map(_described, self._source.criteria))
        yield f"The study “{self._source.study.name}” holds {size} to {prompts}, labelled for {criteria}."
        yield from design.of_models(items)
        if textless := int(np.count_nonzero(items.length[items.chosen, 0] < 0)):
            yield f"Each item without text ({textless:,}) counts as a prompt of its own."
        if self._where:
            yield (
                "Only where "
                + " and ".join(
                    f"{key.removeprefix(METADATA)} = {value}" for key, value in self._where.items()
                )
                + "."
            )

    def _humans(self) -> Iterator[str]:
        count = {key: number for (rater, key), number in self._counts.items() if not rater}
        yield (
            f"{counted(len(self._people), 'person', 'people')} gave {counted(count['labels'], 'label')} on "
            f"{counted(int(self._labelled.sum()), 'item')}; {count['saw judge']:,} of these were given after "
            "seeing a judge's label."
        )
        yield from self._work.sentences()
        if count["imported"]:
            yield f"Imported labels ({count['imported']:,}) are assumed to be a random sample."
        if count["out of turn"]:
            yield f"Labels of targeted or gold items ({count['out of turn']:,}) count only for gold accuracy."
        if count["gold"]:
            yield f"Accuracy was measured against {counted(count['gold'], 'gold label')}."
        of_crowd, workers = recruitment.described(self._source.study)
        yield from of_crowd
        if excluded := [one.name for one in self._source.raters if one.excluded and one.name not in workers]:
            yield f"Excluded from all figures: {', '.join(excluded)}."
        elif not workers:
            yield "No rater was excluded."
        yield from design.of_omissions(self._source)

    def _judges(self) -> Iterator[str]:
        for rater in self._source.raters:
            if (rater.name, "labels") not in self._counts:
                continue
            given, failed, tuned, orders = (
                self._counts[rater.name, key] for key in ("labels", "failed", "tuned", "orders")
            )
            yield (
                f"The judge “{rater.name}” ({provenance(rater)}) gave {counted(given, 'label')}; "
                f"{failed:,} more had none and {'was' if failed == 1 else 'were'} left out."
            )
            if orders:
                yield "It saw pairs in both orders."
            if tuned:
                yield f"Its figures leave out the {counted(tuned, 'item')} that it was tuned on."

    def _analysis(self) -> Iterator[str]:
        yield from self._analyses
        yield (
            f"Intervals are 95% Bayesian bootstrap intervals over prompts ({RESAMPLES:,} resamples), "
            "widened for small samples."
        )
        yield f"Computed with eyetoeye {version('eyetoeye')}; data fingerprint {self.fingerprint}."


def _of_leaderboard(board: Leaderboard, by_ppi: bool) -> Iterator[str]:
    if board.by:
        yield f"Items were grouped by {board.by}."
    own = [column for column in board.columns if column.corrected and not column.carried]
    corrected = (mean for column in own for mean in column.every_mean)
    if by_ppi and any(mean.estimate.value is not None for mean in corrected):
        yield "Corrected estimates use PPI++ (Angelopoulos, Duchi and Zrnic 2023)."
    if board.fitted:
        yield (
            "For win rates, its predictor is a cross-fitted ridge regression on the judge's label, the "
            "responses' lengths and the models' record with the judge on the same prompt."
        )
    if any(each.p is not None for column in board.columns for each in column.differences):
        yield (
            "Differences have t intervals with standard errors clustered by prompt, which pairs them on "
            "shared prompts; p-values are adjusted by Holm's method for each criterion, rater and metric."
        )
    if any(column.rank_ranges for column in board.columns):
        yield "Ranges of ranks follow from those adjusted differences, and so hold together at 95%."
    if _has_figures(board.ratings):
        yield "Ratings are Bradley-Terry strengths on the Elo scale, with a tie as half a win."
    if _has_figures(board.controlled):
        yield "Style-controlled ratings also fit the two responses' differences in length and formatting."
    if board.ties_note:
        yield board.ties_note


def _has_figures(ratings: Mapping[str, Mapping[str, Estimate]]) -> bool:
    return any(rating.value is not None for by_model in ratings.values() for rating in by_model.values())


def _second_orders(judge: Judged) -> int:
    return len(judge.calls) - distinct(judge.calls.item)


def _merging(criterion: Criterion) -> str:
    if criterion.numeric:
        return "A judge's scores in the two orders were averaged."
    if criterion.scale == "preference":
        return "A judge's preferences that differed between the two orders count as a tie."
    return "A judge's classes that differed between the two orders give no label."


def _described(criterion: Criterion) -> str:
    scale = (
        " to ".join(map(number_text, criterion.bounds)) if criterion.numeric else "/".join(criterion.classes)
    )
    return f"{criterion.name} ({scale})"
