"""Putting right the items that a study already holds."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from eyetoeye.api.base import StudyBase
from eyetoeye.errors import EyetoeyeError
from eyetoeye.files import limits
from eyetoeye.store import editing


class Editing(StudyBase):
    def remove_items(self, ids: Iterable[str] | str) -> int:
        """Take items out of the queue, the judges' work, the figures and the exports. Their labels are kept.

        Gives how many were not removed already. An unknown id is an error, and then nothing changes.
        """
        return editing.set_removed(self._store, self._id, _listed(ids), True)

    def restore_items(self, ids: Iterable[str] | str) -> int:
        """Bring removed items back, with their labels. Gives how many came back."""
        return editing.set_removed(self._store, self._id, _listed(ids), False)

    def removed_items(self) -> list[str]:
        """The ids of the removed items, in the order of their import."""
        return editing.removed_ids(self._store, self._id)

    def change_metadata(self, id: str, fields: Mapping[str, Any]) -> dict[str, Any]:
        """Set these fields of one item's metadata, and give all of it. A value of None drops its field."""
        if not all(isinstance(name, str) and name.strip() for name in fields):
            raise EyetoeyeError("Each field of the metadata needs a name.")
        try:
            text = json.dumps(dict(fields), ensure_ascii=False, allow_nan=False).encode().decode()
        except (TypeError, ValueError) as error:
            raise EyetoeyeError(f"Metadata must be what JSON can hold: {error}.") from None
        if len(text) > limits.FIELD_CHARACTERS:
            raise EyetoeyeError(
                f"An item's metadata may have at most {limits.FIELD_CHARACTERS:,} characters."
            )
        return editing.change_metadata(self._store, self._id, _listed([id])[0], json.loads(text))


def _listed(ids: Iterable[str] | str) -> list[str]:
    """Ids are text, also where a DataFrame has made numbers of them."""
    return [str(one).encode(errors="replace").decode() for one in ([ids] if isinstance(ids, str) else ids)]
