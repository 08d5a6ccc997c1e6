"""The routes that the labelling widget calls. They bypass Streamlit's reruns, which can drop an event."""

import asyncio
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from typing import TypeVar

from markdown_it import MarkdownIt
from pydantic import Field
from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from eyetoeye.api import labelling
from eyetoeye.errors import EyetoeyeError
from eyetoeye.model.assignment import Annotator, Answer, SyncRequest
from eyetoeye.model.record import Record
from eyetoeye.web.labelling import WIDGET
from eyetoeye.web.serving.gate import refusal
from eyetoeye.web.serving.saving import saves
from eyetoeye.web.serving.sign_in import join, leave
from eyetoeye.web.serving.site import base_path, site
from eyetoeye.web.ui import workspace

_MOST_BYTES = 20_000_000
# Nothing that fetches or hides text: no HTML, images, links or link definitions.
_MARKDOWN = (
    MarkdownIt("commonmark", {"html": False, "breaks": True})
    .enable(["table", "strikethrough"])
    .disable(["image", "link", "autolink", "reference"])
)


class _Body(Record):
    study: int
    scope: str
    adjudicating: bool = False


class _Sync(_Body):
    answers: list[Answer] = Field(default_factory=list, max_length=500)
    have: frozenset[str] = frozenset()
    opening: bool = False
    leaving: bool = False


class _History(_Body):
    before: int | None = None
    skipped_only: bool = False


class _Format(_Body):
    texts: list[str]


Body = TypeVar("Body", bound=_Body)


async def _sync(annotator: Annotator, call: _Sync) -> Response | str:
    sync = SyncRequest(
        annotator=annotator, answers=call.answers, have=call.have, opening=call.opening, leaving=call.leaving
    )
    reply = await saves.exchange(sync)
    if isinstance(reply, str):
        return reply
    response = JSONResponse(reply)
    # Only the queue's refills use the targets.
    if reply["cards"] or not reply["queue"]:
        response.background = BackgroundTask(labelling.refresh_targets, workspace(), annotator.study_id)
    return response


async def _history(annotator: Annotator, call: _History) -> Response:
    cards = await asyncio.to_thread(labelling.history, workspace(), annotator, call.before, call.skipped_only)
    return JSONResponse({"cards": cards})


async def _format(_annotator: Annotator, call: _Format) -> Response:
    return JSONResponse({"html": await asyncio.to_thread(lambda: [_MARKDOWN.render(t) for t in call.texts])})


def _route(
    name: str, shape: type[Body], handle: Callable[[Annotator, Body], Awaitable[Response | str]]
) -> Route:
    """The route POST /api/NAME, which checks the body against `shape` and the caller's rights.

    `handle` gives the response, or a reason to refuse (409). An error that it raises is a 503, to be retried.
    """

    async def endpoint(request: Request) -> Response:
        try:
            call = shape.checked(await request.json(), "The request")
        except (EyetoeyeError, ValueError) as error:
            return refusal(request, HTTPStatus.BAD_REQUEST, str(error))
        person = request.scope["person"]
        if not person.may_label(call.study) or (call.adjudicating and not person.admin):
            return refusal(
                request, HTTPStatus.FORBIDDEN, "You have not been invited to do this. Ask an admin."
            )
        annotator = Annotator(study_id=call.study, person=person.name, adjudicating=call.adjudicating)
        if call.scope != annotator.scope(site().id):
            return refusal(
                request, HTTPStatus.CONFLICT, "This tab was opened for another person or database."
            )
        try:
            reply = await handle(annotator, call)
        except EyetoeyeError as error:
            return refusal(request, HTTPStatus.SERVICE_UNAVAILABLE, str(error))
        return refusal(request, HTTPStatus.CONFLICT, reply) if isinstance(reply, str) else reply

    return Route(f"{base_path()}/api/{name}", endpoint, methods=["POST"], max_body_size=_MOST_BYTES)


def routes() -> list[BaseRoute]:
    return [
        _route("sync", _Sync, _sync),
        _route("history", _History, _history),
        _route("format", _Format, _format),
        Route(f"{base_path()}/join", join),
        Route(f"{base_path()}/leave", leave),
        Mount(f"{base_path()}/widget", StaticFiles(directory=WIDGET)),
    ]
