"""What runs for as long as the server does."""

import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from eyetoeye.api.judging import background_judging
from eyetoeye.web.ui import workspace


@asynccontextmanager
async def lifespan(_app: object) -> AsyncIterator[None]:
    with workspace()._store.owned(), background_judging(workspace()._store):
        gc.freeze()
        yield
