"""Keeps a live page's polls from Streamlit while that page is being drawn.

A poll that comes just as the run ends makes Streamlit discard all that it has not sent yet, and the page
stays without its end. The next poll is never far off.
"""

from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg


class DropEarlyPolls:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "websocket":
            return await self._app(scope, receive, send)
        drawing = False

        async def send_and_note(message: Message) -> None:
            nonlocal drawing
            kind = ForwardMsg.FromString(message.get("bytes") or b"").WhichOneof("type")
            # Only a whole page's run sends the navigation, so one fragment cannot hold up another.
            if kind in ("navigation", "script_finished"):
                drawing = kind == "navigation"
            await send(message)

        async def receive_unless_early() -> Message:
            while True:
                message = await receive()
                if not (drawing and _is_poll(message)):
                    return message

        return await self._app(scope, receive_unless_early, send_and_note)


def _is_poll(message: Message) -> bool:
    return bool(BackMsg.FromString(message.get("bytes") or b"").rerun_script.is_auto_rerun)
