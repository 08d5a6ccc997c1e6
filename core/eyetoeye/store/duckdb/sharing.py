"""Letting other processes use a database that this one owns, since DuckDB admits only one.

The owner listens on a loopback port of its own, apart from the web app, and leaves the port and a token
in an owner-only file beside the database.
"""

import http.client
import json
import secrets
import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from importlib import import_module
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any

from eyetoeye.errors import DatabaseAwayError, EyetoeyeError
from eyetoeye.store.database import Database
from eyetoeye.store.duckdb import wire
from eyetoeye.store.duckdb.attaching import COPY_PREFIX
from eyetoeye.store.duckdb.folders import temporary_folder

OPERATIONS: dict[str, Callable[..., object]] = {}


class NoOwnerError(Exception):
    """Nothing was run, so it is safe to try again."""


def operation_name(function: Callable[..., object]) -> str:
    return f"{function.__module__}.{function.__name__}"


def _address_file(database: Path) -> Path:
    return database.with_name(f"{database.name}.server")


def _write_privately(file: Path, text: str) -> None:
    """Windows ignores a file's mode. There, a file keeps the rights of the temporary folder it is made in."""
    try:
        with temporary_folder(file.parent, COPY_PREFIX) as folder:
            draft = folder / "address"
            draft.touch(0o600)
            draft.write_text(text, encoding="utf-8")
            draft.replace(file)
    except OSError as error:
        raise EyetoeyeError(
            f"Cannot write in {file.parent}: {error.strerror}. eyetoeye keeps files beside the database, so "
            "make that folder writable, or copy the database and any .wal file to one that is."
        ) from None


@contextmanager
def shared(db: Database) -> Iterator[None]:
    token = secrets.token_urlsafe(32)

    class Handler(BaseHTTPRequestHandler):
        timeout = 60

        def do_POST(self) -> None:
            if not secrets.compare_digest(self.headers.get("Authorization", "").encode(), token.encode()):
                self.send_error(HTTPStatus.FORBIDDEN)
                return
            head = self.rfile.readline()
            table = self.rfile.read(int(self.headers["Content-Length"]) - len(head))
            status, parts = _run(db, self.path[1:], head, table)
            self.send_response(status)
            self.end_headers()
            self.wfile.writelines(parts)

        def log_message(self, format: str, *args: Any) -> None:
            """Stay quiet: the caller reports what went wrong."""

    address = _address_file(db.path)
    # HTTPServer would look up this machine's name, which can take many seconds on macOS.
    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = False  # So that calls in progress end before the file closes.
        _write_privately(address, json.dumps({"port": server.server_address[1], "token": token}))
        threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        try:
            yield
        finally:
            with suppress(OSError):  # A stale one is harmless.
                address.unlink()
            with suppress(OSError):  # Where the system allows it, this spares the wait for the next poll.
                server.socket.shutdown(socket.SHUT_RDWR)
            server.shutdown()


def _run(db: Database, name: str, head: bytes, table: bytes) -> tuple[HTTPStatus, list[memoryview]]:
    try:
        if name.startswith("eyetoeye.store."):
            import_module(name.rpartition(".")[0])
        function = OPERATIONS[name]
        result = function(db, **wire.decode(function, head, table))
        return HTTPStatus.OK, wire.encode(function, {"return": result})
    except EyetoeyeError as error:
        message = str(error)
    except Exception as error:
        message = f"The running server could not do {name}: {error!r}. If you upgraded eyetoeye, restart it."
    return HTTPStatus.CONFLICT, [memoryview(message.encode(errors="backslashreplace"))]


def call_owner(database: Path, function: Callable[..., object], arguments: Mapping[str, object]) -> Any:
    parts = wire.encode(function, arguments)
    try:
        owner = json.loads(_address_file(database).read_text(encoding="utf-8"))
        connection = http.client.HTTPConnection("127.0.0.1", owner["port"])
        connection.connect()
    except (OSError, ValueError) as error:
        raise NoOwnerError from error
    headers = {"Authorization": owner["token"], "Content-Length": str(sum(part.nbytes for part in parts))}
    with closing(connection):
        try:
            connection.request("POST", f"/{operation_name(function)}", parts, headers)
            response = connection.getresponse()
            if response.status == HTTPStatus.OK:
                return wire.decode(function, response.readline(), response.read())["return"]
            if response.status == HTTPStatus.CONFLICT:
                raise EyetoeyeError(response.read().decode())
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise DatabaseAwayError(
                f"The server that holds {database} stopped while answering: {error}"
            ) from None
    raise NoOwnerError
