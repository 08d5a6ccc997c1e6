"""Sharing out the open places among people with quotas, as a maximum flow.

Taken strictly in order, the last items would be left to one person, who can give each only one label.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Taker(NamedTuple):
    wants: int
    """How many more items their quota allows."""
    may_take: NDArray[np.bool_]
    """For each item, whether it is new to them."""
    rank: int
    """Lower ranks are surer to come. They get all that they can take, whatever that leaves for the rest."""


def share_out(room: NDArray[np.int16], takers: Sequence[Taker]) -> list[NDArray[np.intp]]:
    """For each taker, the indexes of their items. Together they fill as much of `room` as can be."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import maximum_flow

    people, items = len(takers), len(room)
    source, sink = people + items, people + items + 1

    def edges(starts: object, ends: object, capacities: object) -> csr_array:
        return csr_array((capacities, (starts, ends)), shape=(sink + 1, sink + 1), dtype=np.int32)

    who, what = np.nonzero([taker.may_take for taker in takers])
    spare = edges(who, people + what, np.ones(len(who)))
    spare += edges(people + np.arange(items), np.full(items, sink), room)
    for rank in sorted({taker.rank for taker in takers}):
        wants = [min(taker.wants, items) if taker.rank == rank else 0 for taker in takers]
        spare += edges(np.full(people, source), np.arange(people), wants)
        spare -= maximum_flow(spare, source, sink).flow
    # What flows from a person to an item is spare capacity on the way back.
    taken = spare[people:source, :people].toarray()
    return [np.flatnonzero(column) for column in taken.T]
