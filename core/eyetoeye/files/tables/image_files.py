"""The files that a table may name: those in its own folder or zip, and never any other."""

import posixpath
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO

from eyetoeye.errors import EyetoeyeError
from eyetoeye.files import limits

Opener = Callable[[], IO[bytes]]
_TABLES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx")
_USUAL_FOLDER = "images"
_UNREADABLE = (OSError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)


class ImageFiles:
    """For a table that has no folder, such as an upload."""

    advice = "Put the table and its images in one zip, and import that"

    def has(self, name: str) -> bool:
        with suppress(EyetoeyeError, OSError, ValueError):
            return self._find(_inside(name)) is not None
        return False

    def read(self, name: str) -> bytes:
        """At most one byte more than an image may have."""
        try:
            if not (opener := self._find(_inside(name))):
                raise EyetoeyeError(f"is not there. {self.advice}")
            with opener() as file:
                return file.read(limits.IMAGE_BYTES + 1)
        except (*_UNREADABLE, ValueError) as error:
            raise EyetoeyeError(f"cannot be read: {getattr(error, 'strerror', None) or error}") from None

    def _find(self, name: str) -> Opener | None:
        return None


def _outside() -> EyetoeyeError:
    return EyetoeyeError("is outside the file's folder. Move it there, and give its path from there")


def _inside(name: str) -> str:
    path = posixpath.normpath(name.replace("\\", "/"))
    if PureWindowsPath(path).anchor or path.partition("/")[0] == "..":
        raise _outside()
    return path


def _member(archive: zipfile.ZipFile, *names: str) -> Opener | None:
    for name in names:
        with suppress(KeyError):
            return partial(archive.open, archive.getinfo(name))
    return None


class Folder(ImageFiles):
    """`a/b.png` is that file, or else one in `images/`, `a.zip`, `images.zip` or the zip named `stem`."""

    advice = "A path starts from the folder that the file is in"

    def __init__(self, folder: Path, stem: str, stack: ExitStack) -> None:
        self._folder, self._stem, self._stack = folder.resolve(), stem, stack
        self._zips: dict[str, zipfile.ZipFile | None] = {}

    def _file(self, name: str) -> Path | None:
        path = (self._folder / name).resolve()
        if not path.is_relative_to(self._folder):  # By a link.
            raise _outside()
        return path if path.is_file() else None

    def _zip(self, stem: str) -> zipfile.ZipFile | None:
        if stem not in self._zips:
            path = self._file(f"{stem}.zip")
            whole = path and zipfile.is_zipfile(path)
            self._zips[stem] = self._stack.enter_context(zipfile.ZipFile(path)) if path and whole else None
        return self._zips[stem]

    def _find(self, name: str) -> Opener | None:
        if path := self._file(name) or self._file(f"{_USUAL_FOLDER}/{name}"):
            return lambda: path.open("rb")
        first, _, rest = name.partition("/")
        places = [(first.removesuffix(".zip"), rest)] if rest else []
        for stem, within in [*places, (_USUAL_FOLDER, name), (self._stem, name)]:
            if (archive := self._zip(stem)) and (found := _member(archive, within, f"{stem}/{within}")):
                return found
        return None


class _Zip(ImageFiles):
    advice = "A path starts from the table's folder in the zip"

    def __init__(self, archive: zipfile.ZipFile, folder: str) -> None:
        self._archive, self._folder = archive, folder

    def _find(self, name: str) -> Opener | None:
        names = (posixpath.join(self._folder, inner, name) for inner in ("", _USUAL_FOLDER))
        return _member(self._archive, *names)


@contextmanager
def unzipped_table(file: IO[bytes], name: str) -> Iterator[tuple[str, IO[bytes], ImageFiles]]:
    """The name and content of the one table in the zip `name`, and the files around it."""
    with ExitStack() as stack:
        try:
            archive = stack.enter_context(zipfile.ZipFile(file))
            member = _table_in(archive, name)
            limits.check_unpacked(member.file_size)
            # Readers go back and forth, which a zip is slow at.
            copy = stack.enter_context(TemporaryFile())
            with archive.open(member) as packed:
                copyfileobj(packed, copy)
        except _UNREADABLE as error:
            raise EyetoeyeError(f"Cannot read {name} as a zip: {error}.") from None
        folder, table = posixpath.split(member.filename)
        yield table, copy, _Zip(archive, folder)


def _table_in(archive: zipfile.ZipFile, name: str) -> zipfile.ZipInfo:
    tables = [
        member
        for member in archive.infolist()
        if member.filename.lower().removesuffix(".gz").endswith(_TABLES)
        and not PurePosixPath(member.filename).name.startswith(".")  # macOS adds one for each file.
    ]
    if len(tables) != 1:
        found = ", ".join(member.filename for member in tables[:5]) or "none"
        raise EyetoeyeError(f"{name} must hold one table, such as a CSV, beside its images. It has {found}.")
    return tables[0]
