"""Putting right the names of a study's raters."""

from eyetoeye.api.base import StudyBase
from eyetoeye.model.renaming import Merge
from eyetoeye.store import renaming


class Renaming(StudyBase):
    def rename_rater(self, rater: str, new: str) -> None:
        """Rename a person, judge or source of gold in this study. Quotas and panels follow.

        A person keeps their sign-in, and labels under the new name.
        """
        renaming.rename_rater(self._store, self._id, rater, new)

    def merge_raters(self, rater: str, into: str, *, dry_run: bool = False) -> Merge:
        """Give the person `into` all labels and notes of `rater`, another spelling of their name.

        Where both labelled an item, the label that was stored later counts. The result's `replacements`
        lists those that differ. With `dry_run`, nothing changes.
        """
        return (renaming.preview_merge if dry_run else renaming.merge)(self._store, self._id, rater, into)
