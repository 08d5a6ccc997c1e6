"""4x4 sudoku as a task with a known answer. `python sudoku.py` remakes the two files beside it."""

import json
import random
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

from pydantic import BaseModel

from eyetoeye import Check, Checker, Question

# A board is 16 characters, row by row.
EMPTY = "."
SEED = 4
MOST_EMPTY = 12  # No board with fewer than four digits has a single solution.
RULES = (
    "This 4x4 sudoku has one solution. Each row, column and 2x2 box must hold 1, 2, 3 and 4 once. "
    "A dot is an empty cell. Rows and columns count from 1, from the top left."
)


class Move(BaseModel):
    row: int
    column: int
    value: int


class Sudoku(Checker[Move]):
    answer = Move
    instructions = (
        "Explain your move briefly. Then end with the move as a JSON object "
        'with the whole numbers "row", "column" and "value".'
    )

    def draw(self, question: Question) -> str:
        return drawn(str(question.metadata["board"]))

    def check(self, answer: Move, question: Question) -> Check:
        board = str(question.metadata["board"])
        place = f"Row {answer.row}, column {answer.column}"
        if not all(1 <= number <= 4 for number in (answer.row, answer.column, answer.value)):
            return Check(correct=False, note=f"{place}, value {answer.value}: each must be from 1 to 4.")
        cell = 4 * (answer.row - 1) + answer.column - 1
        after = filled(board, cell, str(answer.value))
        right = next(solutions(board))[cell]
        if board[cell] != EMPTY:
            return Check(correct=False, note=f"{place} was already filled.", after=drawn(after, cell))
        if after[cell] != right:
            note = f"{place} must be {right}, not {answer.value}."
            return Check(correct=False, note=note, after=drawn(after, cell))
        following = question_for(question.id, after) if EMPTY in after else None
        return Check(correct=True, note=f"{place} is {right}.", after=drawn(after, cell), next=following)


def filled(board: str, cell: int, digit: str) -> str:
    return board[:cell] + digit + board[cell + 1 :]


def candidates(board: str, cell: int) -> list[str]:
    def units(index: int) -> set[str]:
        row, column = divmod(index, 4)
        return {f"row {row}", f"column {column}", f"box {row // 2} {column // 2}"}

    taken = {digit for other, digit in enumerate(board) if digit != EMPTY and units(other) & units(cell)}
    return [digit for digit in "1234" if digit not in taken]


def solutions(board: str) -> Iterator[str]:
    cell = board.find(EMPTY)
    if cell < 0:
        yield board
        return
    for digit in candidates(board, cell):
        yield from solutions(filled(board, cell, digit))


def drawn(board: str, marked: int | None = None) -> str:
    cells = [f"[{digit}]" if cell == marked else f" {digit} " for cell, digit in enumerate(board)]
    rows = ["{}{}|{}{}".format(*cells[start : start + 4]).rstrip() for start in range(0, 16, 4)]
    return "\n".join([*rows[:2], "------+------", *rows[2:]])


def question_for(name: str, board: str, moves: int | None = None) -> Question:
    # Spelled out by row, so that the board is legible in any font.
    rows = "\n".join(f"Row {row + 1}: {' '.join(board[4 * row : 4 * row + 4])}" for row in range(4))
    prompt = f"{RULES}\n\n{rows}\n\nFill in one empty cell, and explain why."
    return Question(
        id=name, prompt=prompt, moves=moves, metadata={"board": board, "empty": board.count(EMPTY)}
    )


def boards(seed: int) -> Iterator[str]:
    """Different boards with one solution each. A number of empty cells is as likely as it is large."""
    rng = random.Random(seed)
    full = list(solutions(EMPTY * 16))
    sizes = range(1, MOST_EMPTY + 1)
    seen = set()
    while True:
        [size] = rng.choices(sizes, weights=sizes)
        tries = (_emptied(rng.choice(full), size, rng) for _ in count())
        board = next(tried for tried in tries if tried.count(EMPTY) == size and tried not in seen)
        seen.add(board)
        yield board


def _emptied(board: str, size: int, rng: random.Random) -> str:
    for cell in rng.sample(range(16), 16):
        emptier = filled(board, cell, EMPTY)
        if emptier.count(EMPTY) <= size and len(list(islice(solutions(emptier), 2))) == 1:
            board = emptier
    return board


def worked_example(name: str, board: str) -> Question | None:
    """The board with a move explained, if some cell has a single candidate."""
    for cell in range(16):
        if board[cell] == EMPTY and len(digits := candidates(board, cell)) == 1:
            move = Move(row=cell // 4 + 1, column=cell % 4 + 1, value=int(digits[0]))
            others = "{}, {} and {}".format(*"1234".replace(digits[0], ""))
            reason = (
                f"The cell in row {move.row}, column {move.column} shares a row, column or box with {others}"
            )
            reference = f"{reason}, so it must be {move.value}.\n{json.dumps(move.model_dump())}"
            return question_for(name, board).model_copy(update={"reference": reference})
    return None


def save(folder: Path) -> None:
    stream = boards(SEED)
    questions = [question_for(f"board-{n:03}", next(stream)) for n in range(1, 101)]
    questions += [question_for(f"game-{n:02}", next(stream), MOST_EMPTY) for n in range(1, 21)]
    worked = filter(None, (worked_example(f"example-{n}", board) for n, board in enumerate(stream, 1)))
    for name, rows in (("questions", questions), ("examples", list(islice(worked, 8)))):
        flat = (row.model_dump(exclude_none=True, exclude={"metadata"}) | row.metadata for row in rows)
        (folder / f"{name}.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in flat), "utf-8")


if __name__ == "__main__":
    save(Path(__file__).parent)
