"""A whole study as JSON Lines: a header, the items, every label ever given, and a line that counts them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from pydantic import Field

from eyetoeye.errors import EyetoeyeError
from eyetoeye.files import cells
from eyetoeye.files.columns import item_fields
from eyetoeye.files.grid import Row
from eyetoeye.files.items import ItemReader, checked_id
from eyetoeye.files.labels import LabelReader
from eyetoeye.files.staging import ITEMS, Stage
from eyetoeye.files.table import Table
from eyetoeye.model.label import Rater
from eyetoeye.model.record import Record
from eyetoeye.model.standard import Standard
from eyetoeye.model.task import Task
from eyetoeye.model.transfer import Reading

VERSION = 1
_PROGRESS_ROWS = 1000


class Header(Record):
    eyetoeye_study: int = VERSION
    name: str
    about: str
    seed: int = Field(ge=-(2**63), lt=2**63)
    task: Task
    standard: Standard = Field(default_factory=Standard)
    raters: tuple[Rater, ...]


def study_lines(header: Header, items: Iterable[Row], labels: Iterable[Row]) -> Iterator[Row]:
    yield header.model_dump(mode="json")
    counts = {"item": 0, "label": 0}
    for part, rows in (("item", items), ("label", labels)):
        for row in rows:
            counts[part] += 1
            yield {part: {field: value for field, value in row.items() if value is not None}}
    yield {"end": counts}


def is_study_file(table: Table) -> bool:
    return bool(table.head) and "eyetoeye_study" in table.head[0]


def read_header(table: Table) -> Header:
    if not is_study_file(table):
        raise EyetoeyeError(f"{table.name} is not a whole study, as `export --format study` writes one.")
    if table.head[0]["eyetoeye_study"] != VERSION:
        raise EyetoeyeError(f"{table.name} was written by a newer eyetoeye. Upgrade to read it.")
    return Header.checked(table.head[0], f"The first line of {table.name}")


def stage_study(table: Table, header: Header, stage: Stage, progress: Callable[[float], object]) -> None:
    task, kinds = header.task, {rater.name: rater.kind for rater in header.raters}
    items = ItemReader(task.kind, {field: field for field in item_fields(task.kind)}, flat=False)
    labels = LabelReader(task, Reading(), kinds)
    rows, counts, end = table.rows(), Counter[str](), None
    next(rows)
    for number, row in rows:
        if not number % _PROGRESS_ROWS:
            progress(min(1.0, table.fraction(number)))
        try:
            match row:
                case {"item": dict(item)}:
                    stage.items.add((number, True, *(items.read(item) if "prompt" in item else _bare(item))))
                case {"label": dict(vote)} if vote.get("rater") in list(kinds):
                    for label in labels.read([vote]):
                        stage.labels.add((number, cells.name(vote.get("item_id"), "item_id") or "", *label))
                case {"end": stated}:
                    end = stated
                    continue
                case _:
                    raise EyetoeyeError("it is neither an item nor a label by one of the study's raters")
        except EyetoeyeError as error:
            raise EyetoeyeError(f"Cannot read row {number} of {table.name}: {error}.") from None
        counts.update(row.keys())
    if end != {"item": counts["item"], "label": counts["label"]}:
        raise EyetoeyeError(f"{table.name} is not whole: lines are missing. Export the study again.")


def _bare(item: Row) -> tuple[object, ...]:
    """An item that is known from labels alone."""
    known = {"id": checked_id(cells.name(item.get("id"), "the id") or ""), "metadata": "{}"}
    return tuple(False if name.endswith("_is_chat") else known.get(name) for name in ITEMS.names[2:])
