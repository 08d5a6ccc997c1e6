"""A ranking: the responses of several pair items on one card, and the labels that their order implies."""

from typing import Literal

from eyetoeye.errors import EyetoeyeError
from eyetoeye.model.label import BEST_WORST, RANKING, Side, Stream
from eyetoeye.model.record import Record
from eyetoeye.model.task import Task

FEWEST_RESPONSES, MOST_RESPONSES = 3, 8
Form = Literal["ranking", "best-worst"]
_MIDDLE, _BEST, _WORST = 0, 1, 2


class Ranking(Record):
    """A card as one person was shown it. It never changes, so an answer always names the same responses.

    An answer has a number for each place on the card, as in `2,1,2,3`. In a ranking that is the response's
    rank, and equal ranks tie. In best-and-worst it is 1 for the best, 2 for the worst, and 0 for the rest.
    """

    form: Form
    pairs: dict[int, tuple[int, int]]
    """By item key, the places of its responses a and b. Two equal texts have one place."""

    @property
    def size(self) -> int:
        return 1 + max(map(max, self.pairs.values()))

    @property
    def stream(self) -> Stream:
        """The best and worst of three leave no pair unknown."""
        return BEST_WORST if self.form == "best-worst" and self.size > FEWEST_RESPONSES else RANKING

    def shown_first(self, key: int) -> Side:
        a, b = self.pairs[key]
        return "a" if a <= b else "b"

    def read(self, answer: str) -> str:
        """The answer, if it is a whole one for this card. Raises otherwise."""
        numbers = answer.split(",")
        if self.form == "ranking":
            whole = len(numbers) == self.size and set(numbers) <= set(map(str, range(1, self.size + 1)))
        else:
            whole = sorted(numbers) == list(map(str, [_MIDDLE] * (self.size - 2) + [_BEST, _WORST]))
        if not whole:
            wanted = "a rank for each" if self.form == "ranking" else "one best and one worst"
            raise EyetoeyeError(
                f"This card needs {wanted} of its {self.size} responses, not {answer[:80]!r}."
            )
        return answer

    def implied(self, answer: str) -> dict[int, str]:
        """The preference on each pair that the answer settles, by item key."""
        ranks = [int(number) or (_BEST + _WORST) / 2 for number in answer.split(",")]
        return {
            key: "a" if ranks[a] < ranks[b] else "b" if ranks[a] > ranks[b] else "tie"
            for key, (a, b) in self.pairs.items()
            if self.form == "ranking" or a == b or ranks[a] != ranks[b]
        }


def unrankable(task: Task) -> list[str]:
    """The names of the criteria that no order of the responses can answer."""
    return [criterion.name for criterion in task.criteria if criterion.scale != "preference"]
