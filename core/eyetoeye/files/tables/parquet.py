"""Parquet. A column of mixed or nested values has Parquet's JSON type, which keeps each as it is."""

from collections.abc import Callable, Iterator
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pydantic_core import from_json

from eyetoeye.errors import EyetoeyeError
from eyetoeye.files import limits
from eyetoeye.files.tables.grid import Row, Rows

_BATCH_ROWS = 1000
_BATCH_BYTES = 32 * limits.MB
_VALUE_BYTES = 8


def read(stream: IO[bytes], advance: Callable[[float], None]) -> Rows:
    try:
        file = pq.ParquetFile(stream, buffer_size=limits.MB, pre_buffer=False)
        _check_limits(stream, file.metadata)
        number = 0
        size = sum(file.metadata.row_group(n).total_byte_size for n in range(file.num_row_groups))
        rows = min(_BATCH_ROWS, 1 + _BATCH_BYTES * file.metadata.num_rows // (size or 1))
        for batch in file.iter_batches(rows, use_threads=False):
            advance(number / file.metadata.num_rows)
            yield from enumerate(_rows(batch), number + 1)
            number += batch.num_rows
    except (pa.ArrowException, OSError, ValueError) as error:
        raise EyetoeyeError(f"It is not a whole Parquet file: {error}") from None


def _check_limits(stream: IO[bytes], metadata: pq.FileMetaData) -> None:
    """Refuses a file before any row is made. Its stated sizes count a repeated value only once."""
    if len(metadata.schema.to_arrow_schema()) > limits.COLUMNS:
        raise EyetoeyeError(f"It has more than {limits.COLUMNS:,} columns.")
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    chunks = [group.column(number) for group in groups for number in range(group.num_columns)]
    limits.check_unpacked(sum(max(c.total_uncompressed_size, _VALUE_BYTES * c.num_values) for c in chunks))
    texts = [chunk for chunk in chunks if chunk.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page]
    if sum(chunk.total_uncompressed_size * chunk.num_values for chunk in texts) <= limits.FILE_BYTES:
        return
    paths = list({chunk.path_in_schema for chunk in texts})
    file = pq.ParquetFile(
        stream, read_dictionary=paths, buffer_size=limits.MB, pre_buffer=False, arrow_extensions_enabled=False
    )
    size = 0
    for group in range(len(groups)):
        for batch in file.iter_batches(_BATCH_ROWS, [group], paths, use_threads=False):
            size += sum(map(_unpacked_size, batch.columns))
            limits.check_unpacked(size)


def _unpacked_size(array: pa.Array) -> int:
    if isinstance(array, pa.DictionaryArray):
        return int(pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0)
    if isinstance(array, pa.StructArray):
        return sum(map(_unpacked_size, array.flatten()))
    return _unpacked_size(array.values) if hasattr(array, "values") else int(array.nbytes)


def _rows(batch: pa.RecordBatch) -> Iterator[Row]:
    columns = {}
    for field, column in zip(batch.schema, batch.columns, strict=True):
        values = column.to_pylist(maps_as_pydicts="strict" if pa.types.is_nested(field.type) else None)
        if isinstance(field.type, pa.JsonType):
            values = [value and from_json(value) for value in values]
        elif pa.types.is_nested(field.type):
            values = [_unpadded(value) for value in values]
        if not field.name.startswith("__index_level_"):
            columns[field.name] = values
    return (dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True))


def _unpadded(value: Any) -> Any:
    """A struct gives every message the keys of every other, as nulls. A tool call's null content is meant."""
    if isinstance(value, dict):
        return {key: _unpadded(part) for key, part in value.items() if part is not None or key == "content"}
    return [_unpadded(part) for part in value] if isinstance(value, list) else value
