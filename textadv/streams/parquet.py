"""Parquet, with the class names that Hugging Face keeps in its metadata."""

import json
from collections.abc import Iterator

from textadv.errors import UsageError, one_line
from textadv.streams.labels import ClassNumber
from textadv.streams.records import Record, to_json


def _class_names(metadata: dict[bytes, bytes] | None) -> dict[str, list[str]]:
    try:
        features = json.loads((metadata or {})[b"huggingface"])["info"]["features"]
        return {
            column: list(map(str, feature["names"]))
            for column, feature in features.items()
            if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
        }
    except (KeyError, ValueError, TypeError, AttributeError):
        return {}


def read_parquet(path: str) -> Iterator[Record]:
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        raise UsageError("reading Parquet needs pyarrow; run `pip install pyarrow`") from None
    try:
        table = parquet.ParquetFile(path)
        classes = _class_names(table.schema_arrow.metadata)
        yield Record(0, tuple(table.schema_arrow.names), "")
        rows = (row for batch in table.iter_batches(batch_size=256) for row in batch.to_pylist())
        for number, values in enumerate(rows, 1):
            raw = to_json(values).decode()
            row = json.loads(raw)
            for column, names in classes.items():
                if type(row.get(column)) is int and -1 <= row[column] < len(names):
                    row[column] = ClassNumber.among(names, row[column])
            yield Record(number, row, raw)
    except (OSError, pyarrow.ArrowException) as error:
        raise UsageError(f"cannot read {path} as Parquet: {one_line(error)}") from None
