"""What the Items page shows of the items that were found, and what it does with a selection."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from eyetoeye.api import sending
from eyetoeye.api.base import StudyBase, located, store_of
from eyetoeye.api.views.result_views import Remark, Reviewed, ShownLabel, reviewed
from eyetoeye.model.item import Content, Item, call_texts, message_text
from eyetoeye.model.label import Rater
from eyetoeye.model.task import Criterion
from eyetoeye.stats.intervals import Array
from eyetoeye.store import facts, item_search, items, labels
from eyetoeye.store.queue import sent

MOST_SENT = sending.MOST_SENT
recipients = sending.recipients
_EXCERPT, _LEAD = 160, 15
_MOST_JUDGES = 3


@dataclass(frozen=True)
class Opened:
    reviewed: Reviewed
    remarks: list[Remark]
    removed: bool


def opened(study: StudyBase, item_id: str) -> Opened | None:
    """None if the study has no such item."""
    if not (found := item_search.locate(*located(study), item_id)):
        return None
    key, removed = found
    return Opened(reviewed(study, [key])[0], facts.remarks(*located(study), key), removed)


def counted_raters(study: StudyBase) -> list[str]:
    return sorted(rater.name for rater in labels.raters(*located(study)) if not rater.excluded)


def rows(
    study: StudyBase, keys: list[int], criterion: str, phrase: str, rater: str | None
) -> dict[int, dict[str, str]]:
    """Each item's cells by column. A text is shown where it holds `phrase`, and `rater` gets a column."""
    asked, found = study.task.criterion(criterion), items.get_items(store_of(study), keys)
    raters = [one for one in labels.raters(*located(study)) if not one.excluded]
    judges = [one for one in raters if one.kind == "judge"][:_MOST_JUDGES]
    columns = {one.name: one for one in [*(one for one in raters if one.name == rater), *judges]}
    said: defaultdict[int, list[ShownLabel]] = defaultdict(list)
    for label in facts.labels_of_items(*located(study), keys):
        if label.criterion == criterion and not label.repeat and not label.excluded:
            said[label.item_key].append(label)
    remarks = facts.remarks(*located(study))
    flagged, noted = {r.item_key for r in remarks if r.flagged}, {r.item_key for r in remarks if r.note}
    return {
        key: _texts(found[key], phrase)
        | {"People": _tally(said[key], "human"), "Gold": _tally(said[key], "gold")}
        | {f"By {name}": _label(asked, one, said[key]) for name, one in columns.items()}
        | {"Remarks": ", ".join(word for word, on in (("flag", flagged), ("note", noted)) if key in on)}
        for key in keys
        if key in found
    }


def _texts(item: Item, phrase: str) -> dict[str, str]:
    titles = ["Response a", "Response b"] if len(item.responses) == 2 else ["Response"]
    texts = {"Prompt": item.prompt, **dict(zip(titles, item.responses, strict=False))}
    return {"Id": item.id} | {title: _excerpt(text or "", phrase) for title, text in texts.items()}


def _excerpt(content: Content, phrase: str) -> str:
    if not isinstance(content, str):
        content = " ".join(
            part for message in content for part in [message_text(message), *call_texts(message)]
        )
    start = max(0, content.lower().find(phrase.lower()) - _LEAD)
    words = " ".join(content[start : start + _EXCERPT].split())
    return f"{'…' if start else ''}{words}{'…' if start + _EXCERPT < len(content) else ''}"


def _tally(said: list[ShownLabel], kind: str) -> str:
    counts = Counter(label.value for label in said if label.kind == kind and label.value is not None)
    return ", ".join(f"{value} ({n})" if n > 1 else value for value, n in counts.most_common())


def _label(criterion: Criterion, rater: Rater, said: list[ShownLabel]) -> str:
    own = [label for label in said if label.rater == rater.name]
    if any(label.value is None for label in own):
        return "(failed)"
    half_done = rater.settings.get("orders") == "both" and sum(bool(one.shown_first) for one in own) == 1
    return "" if half_done or not own else criterion.merged([label.value for label in own]) or "(failed)"


def ids_of(study: StudyBase, keys: Array) -> list[str]:
    """In the order of their import. An item that is gone is left out."""
    table = item_search.keys_and_ids(*located(study))
    ids: list[str] = table["id"].filter(np.isin(table["key"].to_numpy(), keys)).to_pylist()
    return ids


def send(study: StudyBase, keys: Array, to: list[str]) -> dict[str, int]:
    return sending.send(study, keys.tolist(), to)


def waiting(study: StudyBase) -> dict[str, int]:
    return sent.waiting(*located(study))


def take_back(study: StudyBase) -> None:
    sent.take_back(*located(study))
