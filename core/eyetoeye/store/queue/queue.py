"""Which item a person gets next.

The queue lives in the owning process's memory, is rebuilt from the tables at need, and is touched only
under the write lock. So handing out an item costs the same in a study of any size.
"""

import random
import secrets
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from eyetoeye.model.assignment import AnnotatorProgress, Assignment, Remark
from eyetoeye.model.label import Rater, Side, Stream
from eyetoeye.model.plan import Plan
from eyetoeye.store.studies import StudyRow

_EVERYONE = 30_000
# Items are handed out in handfuls, so that most saves need not store or fetch any.
_PREFETCH, _RUNNING_LOW = 14, 7
# Near the end, a deep prefetch would leave other people waiting on items that nobody is looking at.
_SCARCE_ITEMS, _SCARCE_PREFETCH = 200, 3
# Long enough for a reload to get the same items back.
_LEAVING_SECONDS = 15
_SCAN = 4096


@dataclass
class Workload:
    """One rater's part of the queue, by item key."""

    rater: Rater
    labelled: set[int] = field(default_factory=set)
    skipped: set[int] = field(default_factory=set)
    leased: dict[int, Assignment] = field(default_factory=dict)
    lapsed: dict[int, Assignment] = field(default_factory=dict)
    sent: list[int] = field(default_factory=list)
    """Picked by hand for this rater, to come first."""
    remarks: dict[str, Remark] = field(default_factory=dict)
    """By token, for the assignments that have had a flag or note."""
    saw_judge: bool = False
    lease_ends: float = 0
    cursor: int = 0
    """Every place before this one in the random order is full, or this rater's already."""

    def has_had(self, key: int) -> bool:
        return key in self.labelled or key in self.skipped or key in self.leased


class Queue:
    def __init__(
        self, study: StudyRow, plan: Plan, keys: NDArray[np.int64], positions: NDArray[np.uint64]
    ) -> None:
        """`keys` are in the seeded random order."""
        self.study, self.plan = study, plan
        self.workloads: dict[str, Workload] = {}
        self.gold: list[int] = []
        self.targets: dict[int, bool] = {}
        """Doubtful items. True where people disagree, which earns one label beyond the plan."""
        self._keys = keys
        self._by_key = np.argsort(keys)
        self._sorted_keys = keys[self._by_key]
        self._room = np.full(len(keys), plan.labels_per_item or _EVERYONE, dtype=np.int16)
        # The low bits do not decide the order, so overlapping items are spread evenly through it.
        if singles := len(keys) - round(plan.overlap * len(keys)):
            self._room[np.argsort(positions & np.uint64(0xFFFFFFFF))[-singles:]] = 1
        self._with_room = len(keys)

    def _places(self, keys: Iterable[int]) -> NDArray[np.intp]:
        """Where these items stand in the order. Items that are not queued are left out."""
        wanted = np.fromiter(keys, np.int64)
        found = np.searchsorted(self._sorted_keys, wanted)
        inside = found < len(self._keys)
        found, wanted = found[inside], wanted[inside]
        places: NDArray[np.intp] = self._by_key[found[self._sorted_keys[found] == wanted]]
        return places

    def fill(self, workload: Workload, keys: Iterable[int], by: int = 1) -> None:
        """Take up, or with -1 give back, one place on each of these distinct items."""
        if workload.rater.excluded:
            return
        places = self._places(keys)
        self._with_room -= int(np.count_nonzero(self._room[places] > 0))
        self._room[places] -= by
        self._with_room += int(np.count_nonzero(self._room[places] > 0))
        if by < 0 and len(places):
            for other in self.workloads.values():
                other.cursor = min(other.cursor, int(places.min()))

    def _admits(self, key: int, stream: Stream, room: int) -> bool:
        beyond_plan = stream == "targeted" and self.targets.get(key, False)
        return stream == "gold" or room + beyond_plan > 0

    def _count(self, workload: Workload, assignment: Assignment, by: int) -> None:
        # A gold item tests the person, and is not one of the labels that the plan asks for.
        if assignment.stream != "gold":
            self.fill(workload, [assignment.item_key], by)

    def lease(self, workload: Workload, assignment: Assignment) -> bool:
        key = assignment.item_key
        rooms = self._room[self._places([key])].tolist()
        if workload.has_had(key) or not any(self._admits(key, assignment.stream, room) for room in rooms):
            return False
        self._hold(workload, assignment)
        return True

    def hand_out(self, workload: Workload, key: int) -> list[Assignment]:
        """Lease an item out of turn, even beyond the plan. Gives its assignment if that is new."""
        lapsed = workload.lapsed.get(key)
        self._hold(workload, lapsed or self._assign(workload, key, "targeted"))
        return [] if lapsed else [workload.leased[key]]

    def _hold(self, workload: Workload, assignment: Assignment) -> None:
        workload.lapsed.pop(assignment.item_key, None)
        workload.leased[assignment.item_key] = assignment
        self._count(workload, assignment, 1)

    def _release(self, workload: Workload, key: int) -> None:
        if assignment := workload.leased.pop(key, None):
            self._count(workload, assignment, -1)
            workload.lapsed[key] = assignment

    def renew(self, workload: Workload, *, leaving: bool = False) -> None:
        seconds = self.plan.lease_minutes * 60
        workload.lease_ends = time.monotonic() + (min(seconds, _LEAVING_SECONDS) if leaving else seconds)

    def expire_leases(self) -> None:
        now = time.monotonic()
        for workload in self.workloads.values():
            if workload.leased and workload.lease_ends < now:
                for key in list(workload.leased):
                    self._release(workload, key)

    def record(self, workload: Workload, assignment: Assignment, *, labelled: bool) -> None:
        """Note a label or a skip. A label whose lease has lapsed counts all the same."""
        key = assignment.item_key
        if key in workload.labelled:
            return
        if not labelled:
            self._release(workload, key)
            workload.skipped.add(key)
        else:
            if not workload.leased.pop(key, None):
                self._count(workload, assignment, 1)
            workload.skipped.discard(key)
            workload.labelled.add(key)
        workload.lapsed.pop(key, None)

    def top_up(self, workload: Workload) -> list[Assignment]:
        """Lease the rater enough items to prefetch. Gives those that are new, to be stored."""
        scarce = self.plan.labels_per_item and self._with_room < _SCARCE_ITEMS
        # Handfuls differ from person to person, so that a team that starts together does not refill together.
        prefetch = _SCARCE_PREFETCH if scarce else _PREFETCH + workload.rater.id % _RUNNING_LOW
        depth = min(prefetch, self._quota_left(workload))
        for key in list(workload.leased)[self._quota_left(workload) :]:
            self._release(workload, key)
        if len(workload.leased) > _RUNNING_LOW:
            return []
        for lapsed in list(workload.lapsed.values()):
            if len(workload.leased) < depth:
                self.lease(workload, lapsed)
        created = []
        while len(workload.leased) < depth and (choice := next(self._candidates(workload), None)):
            key, stream = choice
            assignment = workload.lapsed.get(key) or self._assign(workload, key, stream)
            if key not in workload.lapsed:
                created.append(assignment)
            self._hold(workload, assignment)
        return created

    def _candidates(self, workload: Workload) -> Iterator[tuple[int, Stream]]:
        turn = len(workload.labelled) + len(workload.skipped) + len(workload.leased)
        draw = random.Random(f"{self.study.seed}:{workload.rater.name}:{turn}").random()
        if draw < self.plan.gold_share:
            yield from self._out_of_turn(workload, self.gold, "gold")
        elif draw < self.plan.gold_share + self.plan.targeted_share:
            yield from self._out_of_turn(workload, self.targets, "targeted")
        while workload.cursor < len(self._keys):
            start = workload.cursor
            for offset in np.flatnonzero(self._room[start : start + _SCAN] > 0):
                workload.cursor = start + int(offset)
                if not workload.has_had(key := int(self._keys[workload.cursor])):
                    yield key, "adjudication" if workload.rater.kind == "gold" else "random"
            workload.cursor = min(start + _SCAN, len(self._keys))
        yield from self._out_of_turn(workload, self.targets, "targeted")

    def _out_of_turn(
        self, workload: Workload, keys: Iterable[int], stream: Stream
    ) -> Iterator[tuple[int, Stream]]:
        places = self._places(key for key in keys if not workload.has_had(key) and key not in workload.lapsed)
        for key, room in zip(self._keys[places].tolist(), self._room[places].tolist(), strict=True):
            if self._admits(key, stream, room):
                yield key, stream

    def _assign(self, workload: Workload, key: int, stream: Stream) -> Assignment:
        side: Side | None = None
        if self.study.task.kind == "pairwise":
            [place] = self._places([key])
            side = random.Random(f"{self.study.seed}:{workload.rater.name}:side:{place}").choice(("a", "b"))
        return Assignment(
            token=secrets.token_urlsafe(12),
            item_key=key,
            rater_id=workload.rater.id,
            shown_first=side,
            stream=stream,
        )

    def _quota_left(self, workload: Workload) -> int:
        quota = self.plan.quotas.get(workload.rater.name, self.plan.quota)
        return len(self._keys) + 1 if quota is None else max(0, quota - len(workload.labelled))

    def progress(self, workload: Workload) -> AnnotatorProgress:
        had = self._places([*workload.labelled, *workload.skipped, *workload.leased])
        open_to_rater = self._with_room - int(np.count_nonzero(self._room[had] > 0))
        left = min(open_to_rater + len(workload.leased), self._quota_left(workload))
        held = (key for other in self.workloads.values() for key in other.leased)
        return AnnotatorProgress(
            labelled=len(workload.labelled),
            skipped=len(workload.skipped),
            left=left,
            with_others=not left and any(not workload.has_had(key) for key in held),
            quota_reached=not self._quota_left(workload),
        )
