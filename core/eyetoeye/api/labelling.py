"""What the labelling page is told. This is the one place that decides what reaches an annotator's browser.

A card is built up from a token and texts. It never holds an item's id, models or metadata, or a
message's other fields, whose names and ids can give the model away.
"""

import json
from collections.abc import Mapping
from contextlib import suppress

from eyetoeye.api.base import store_of
from eyetoeye.api.images import card_address
from eyetoeye.api.workspace import Workspace
from eyetoeye.judging.kinds import baseline_models
from eyetoeye.model.assignment import Annotator, Assignment, Handout, SyncReply, SyncRequest, criterion_key
from eyetoeye.model.item import Content, Message, message_pieces, message_text, tool_calls
from eyetoeye.model.task import Task
from eyetoeye.store.queue import labelling, loading

Json = dict[str, object]


def exchange(workspace: Workspace, syncs: list[SyncRequest]) -> list[Json | str]:
    """Save the syncs' answers together. Gives each its reply, or the reason why it has none."""
    replies = labelling.exchange(store_of(workspace), syncs)
    return [reply if isinstance(reply, str) else _reply(reply) for reply in replies]


def history(workspace: Workspace, annotator: Annotator, before: int | None, skipped_only: bool) -> list[Json]:
    task, handouts = labelling.history(store_of(workspace), annotator, before, skipped_only)
    return [card(task, handout) for handout in handouts]


def refresh_targets(workspace: Workspace, study_id: int) -> None:
    loading.refresh_order(store_of(workspace), study_id)
    loading.refresh_targets(store_of(workspace), study_id, baseline_models())


def rubric(task: Task) -> Json:
    return {
        "instructions": task.instructions,
        "criteria": [
            criterion.model_dump() | {"key": criterion_key(criterion), "classes": criterion.classes}
            for criterion in task.criteria
        ],
    }


def _reply(reply: SyncReply) -> Json:
    task = reply.task
    return {
        "rubric": rubric(task),
        "saved": reply.saved,
        "refused": reply.refused,
        "queue": reply.queue,
        "withdrawn": reply.withdrawn,
        "filled": reply.filled,
        "revisits": reply.revisits,
        "cards": [card(task, handout) for handout in reply.handouts],
        "progress": reply.progress.model_dump(),
        # Tabs of the first release read the judges' labels under this key.
        "verdicts": {
            assignment.token: [_as_seen(task, assignment, judge.choices) for judge in judges]
            for assignment, judges in reply.judge_labels
        },
    }


def card(task: Task, handout: Handout) -> Json:
    item, assignment = handout.item, handout.assignment
    turned = assignment.shown_first == "b" and not assignment.ranking
    responses = item.responses[::-1] if turned else item.responses
    own, *others = (
        opinion.model_dump(exclude={"shown_first"})
        | {"choices": _as_seen(task, assignment, opinion.choices)}
        | ({"swapped": True} if opinion.shown_first not in (None, assignment.shown_first) else {})
        for opinion in (handout.own, *handout.others)
    )
    settled = _as_seen(task, assignment, handout.settled)
    return own | {
        "choices": _as_seen(task, assignment, handout.own.choices) | settled,
        "settled": list(settled),
        "token": assignment.token,
        "number": handout.number,
        "prompt": _turns(item.prompt or None, assignment.token),
        "responses": [_turns(response, assignment.token) for response in responses],
        "reference": _turns(item.reference, assignment.token),
        "context": _turns(item.context, assignment.token),
        "tools": [_tool(tool.get("function", tool)) for tool in item.tools or []],
        "others": others,
        **({"ranking": assignment.ranking.form} if assignment.ranking else {}),
    }


def _as_seen(task: Task, assignment: Assignment, choices: Mapping[str, str]) -> dict[str, str]:
    # A ranking is stored by place already.
    first = None if assignment.ranking else assignment.shown_first
    return {
        criterion_key(criterion): criterion.turned(choices[criterion.name], first)
        for criterion in task.criteria
        if criterion.name in choices
    }


def _turns(content: Content | None, token: str) -> list[Json]:
    if content is None:
        return []
    if isinstance(content, str):
        return [{"text": content, "calls": []}]
    return [
        {
            "role": str(message.get("role", "")),
            "text": message_text(message),
            "calls": [
                {"name": name, "fields": _fields(arguments)} for name, arguments in tool_calls(message)
            ],
        }
        | _pictured(message, token)
        for message in content
    ]


def _pictured(message: Message, token: str) -> Json:
    """A turn with images also has `parts`: its words and their addresses, in order."""
    pieces = message_pieces(message)
    parts = [
        {"image": card_address(token, said)} if is_image else {"text": said} for is_image, said in pieces
    ]
    return {"parts": parts} if any(is_image for is_image, _ in pieces) else {}


def _fields(arguments: object) -> list[tuple[str, str]]:
    """A call's arguments, one to a row. Arguments that are not a JSON object show as the model wrote them."""
    parsed = arguments
    if isinstance(arguments, str):
        with suppress(ValueError):
            parsed = json.loads(arguments)
    if isinstance(parsed, dict):
        return [(name, json.dumps(value, ensure_ascii=False)) for name, value in parsed.items()]
    return [("arguments", str(arguments))] if arguments else []


def _tool(function: Mapping[str, object]) -> Json:
    parameters = function.get("parameters")
    properties = parameters.get("properties") if isinstance(parameters, dict) else None
    return {
        "name": str(function.get("name", "")),
        "description": str(function.get("description", "")),
        "fields": _fields(properties or parameters),
    }
