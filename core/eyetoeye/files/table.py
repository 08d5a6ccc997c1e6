"""Any source as numbered rows."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from eyetoeye.errors import EyetoeyeError

Row = dict[str, Any]


def read_rows(source: Any) -> Iterator[tuple[int, Row]]:
    if isinstance(source, str | Path):
        path = Path(source)
        if not path.is_file():
            raise EyetoeyeError(f"There is no file {path}.")
        with path.open(encoding="utf-8-sig", newline="") as file:
            if path.suffix == ".csv":
                csv.field_size_limit(10**8)
                yield from enumerate(csv.DictReader(file), 2)
            elif path.suffix == ".json":
                yield from enumerate(json.load(file), 1)
            else:
                yield from ((n, json.loads(line)) for n, line in enumerate(file, 1) if line.strip())
    elif hasattr(source, "to_dict"):
        yield from enumerate(source.astype(object).where(source.notna(), None).to_dict("records"), 1)
    else:
        rows: Iterable[Mapping[str, Any]] = source
        yield from enumerate(map(dict, rows), 1)
