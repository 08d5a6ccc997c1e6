"""Reading a judge's stored replies again."""

from eyetoeye.api.base import StudyBase
from eyetoeye.api.judging import find
from eyetoeye.judging.rereading import Reread, reread


class Rereading(StudyBase):
    def reread_judge(self, name: str) -> Reread:
        """Read the judge's stored replies again, and append a label wherever one now reads differently.

        Calls no model. Gives the number of `replies`, and of labels `gained`, `changed` and `withdrawn`.
        """
        with self._store.held():
            return reread(self._store, find(self, name))
