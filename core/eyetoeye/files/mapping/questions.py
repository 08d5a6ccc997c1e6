"""Matching another tool's questions with a study's criteria, and its left and right with a and b."""

from collections.abc import Mapping

from eyetoeye.errors import EyetoeyeError
from eyetoeye.files.columns import plain_name
from eyetoeye.files.mapping.labels import UnclearFileError
from eyetoeye.files.mapping.tools.tool import Entry
from eyetoeye.files.tables.grid import Row
from eyetoeye.model.label import Side, other_side
from eyetoeye.model.task import Task
from eyetoeye.model.transfer import Reading


def questions_in(entries: list[Entry]) -> list[str]:
    return list(
        dict.fromkeys(vote["question"] for _, votes in entries for vote in votes if "question" in vote)
    )


def guess_questions(task: Task, questions: list[str], given: Mapping[str, str]) -> dict[str, str]:
    """Criterion to question: as given, else by name. A lone question answers a lone criterion."""
    by_name = {plain_name(question): question for question in questions}
    found = {c.name: given.get(c.name, by_name.get(plain_name(c.name), c.name)) for c in task.criteria}
    if len(found) == len(questions) == 1 and not found.keys() & given.keys():
        return dict.fromkeys(found, questions[0])
    return found


def _guess_scores(task: Task, scores: list[Row], given: Mapping[str, str]) -> dict[str, str]:
    """A number's scale is unknown, so only a lone pass or fail answers a criterion of another name."""
    found = {c.name: given.get(c.name, c.name) for c in task.criteria}
    passes = {vote["question"] for vote in scores if isinstance(vote["value"], bool)}
    first = task.criteria[0]
    named = first.name in given or any(plain_name(v["question"]) == plain_name(first.name) for v in scores)
    if len(found) == len(passes) == 1 and first.scale == "binary" and not named:
        return {first.name: passes.pop()}
    return found


class Questions:
    def __init__(
        self, task: Task, reading: Reading, columns: Mapping[str, str], entries: list[Entry]
    ) -> None:
        self._task, self._reading, self._columns = task, reading, columns
        self._criterion_of: dict[str, str] = {}
        self._unmatched: dict[str, None] = {}
        self.criteria: set[str] = set()
        self._match(entries)

    def _match(self, entries: list[Entry]) -> None:
        if not (questions := questions_in(entries)):
            return
        if scores := [vote for _, votes in entries for vote in votes if vote.get("score")]:
            found = _guess_scores(self._task, scores, self._reading.columns)
            self._criterion_of = {plain_name(name): criterion for criterion, name in found.items()}
            return
        found = guess_questions(self._task, questions, self._reading.columns)
        self._criterion_of = {plain_name(question): criterion for criterion, question in found.items()}
        if any(found.values()) and not any(
            plain_name(question) in self._criterion_of for question in questions
        ):
            raise UnclearFileError(
                f"The file's questions are {', '.join(questions)}, and this study's criteria are "
                f"{', '.join(found)}. Match them (--map CRITERION=QUESTION)."
            )

    def resolve(self, votes: list[Row]) -> list[Row]:
        """The votes that answer a criterion, as plain rows of a label file."""
        if not self._criterion_of:
            self._match([({}, votes)])
        resolved = []
        for vote in votes:
            criterion = self._criterion(vote.get("question"))
            if criterion is None:
                self._unmatched[vote["question"]] = None
                continue
            self.criteria.add(criterion)
            resolved.append(vote | {"criterion": criterion} | self._rater(vote) | self._side(vote, criterion))
        return resolved

    def _criterion(self, question: str | None) -> str | None:
        if question is not None:
            return self._criterion_of.get(plain_name(question))
        names = [criterion.name for criterion in self._task.criteria if criterion.scale == "preference"]
        names = [name for name in names if name in self._reading.columns] or names
        if len(names) != 1:
            raise UnclearFileError(
                "The file holds one preference for each pair, so the study needs one criterion on the "
                "preference scale. Among several, choose one (--map CRITERION=winner)."
            )
        return names[0]

    def _rater(self, vote: Row) -> Row:
        if "likely_kind" in vote:
            return {"kind": self._reading.kind or vote["likely_kind"]}
        if vote.get("numbered") and self._reading.rater:
            return {"rater": f"{self._reading.rater}-{vote['rater']}"}
        if "unnamed" not in vote or "rater" in vote:
            return {}
        rater, kind = vote["unnamed"]
        return {"rater": self._reading.rater or rater, "kind": self._reading.kind or kind}

    def _side(self, vote: Row, criterion: str) -> Row:
        value = vote["value"]
        if self._task.criterion(criterion).scale != "preference":
            return {}
        sides = {self._columns[f"response_{side}"]: side for side in "ab"}
        if not vote.get("by_side"):
            # A choice or a ranking may name the field that won.
            value = value[0] if isinstance(value, list) and len(value) in (1, 2) else value
            return {"value": sides.get(value, value) if isinstance(value, str) else value}
        named = plain_name(self._reading.left or "")
        left = next((side for column, side in sides.items() if plain_name(column) == named), None)
        if left is None:
            choices = " or ".join(f"--left {column}" for column in sides)
            raise UnclearFileError(
                f"The file does not say which field was on the left. Say which ({choices})."
            )
        if value not in ("left", "right", "none", None):
            raise EyetoeyeError(f"the selected side must be left or right, not {str(value)[:80]!r}")
        first: Side = "a" if left == "a" else "b"
        return {
            "value": {"left": first, "right": other_side(first)}.get(value),
            "shown_first": first if vote["kind"] == "human" else None,
        }

    def notes(self) -> list[str]:
        left_out = ", ".join(self._unmatched)
        return [f"No criterion matches these questions, which are left out: {left_out}."] if left_out else []
