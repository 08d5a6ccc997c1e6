from collections.abc import Iterator
from contextlib import contextmanager

from eyetoeye.api.base import StudyBase
from eyetoeye.store.access import Store


class Judging(StudyBase):
    pass


@contextmanager
def background_judging(store: Store) -> Iterator[None]:
    yield
