"""Corrects for the requests that cross the server's answers on their way.

A poll that comes just as the run ends makes Streamlit discard all that it has not sent yet, and the page
stays without its end. It is dropped: the next poll is never far off. A request that left the browser before
a new address reached it would undo the viewer's last choice. It is given the new address.
"""

from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg


class _Address:
    """One tab's query string, and those that the server has replaced without the browser knowing yet."""

    def __init__(self) -> None:
        self._page, self._query = "", ""
        self._replaced: set[str] = set()

    def change(self, query: str) -> None:
        self._replaced = (self._replaced | {self._query}) - {query}
        self._query = query

    def correct(self, request: ClientState) -> None:
        moved = request.is_history_navigation or self._page not in ("", request.page_script_hash)
        self._page = request.page_script_hash
        if request.query_string in self._replaced and not moved:
            request.query_string = self._query
        else:
            self._query, self._replaced = request.query_string, set()


class DropEarlyPolls:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "websocket":
            return await self._app(scope, receive, send)
        drawing, address = False, _Address()

        async def send_and_note(message: Message) -> None:
            nonlocal drawing
            sent = ForwardMsg.FromString(message.get("bytes") or b"")
            kind = sent.WhichOneof("type")
            if kind == "page_info_changed":
                address.change(sent.page_info_changed.query_string)
            # Only a whole page's run sends the navigation, so one fragment cannot hold up another.
            if kind in ("navigation", "script_finished"):
                drawing = kind == "navigation"
            await send(message)

        async def receive_unless_early() -> Message:
            while True:
                message = await receive()
                request = BackMsg.FromString(message.get("bytes") or b"")
                if not request.HasField("rerun_script"):
                    return message
                if not (drawing and request.rerun_script.is_auto_rerun):
                    address.correct(request.rerun_script)
                    return {**message, "bytes": request.SerializeToString()}

        return await self._app(scope, receive_unless_early, send_and_note)
