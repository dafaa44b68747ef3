"""Which format an input has, and its records."""

import itertools
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from textadv.errors import RowError, TextadvError, UsageError, one_line
from textadv.notes import note
from textadv.options import InputOptions
from textadv.streams import records
from textadv.streams.decoding import Decoder, open_text, read_lines, source_name
from textadv.streams.records import Record
from textadv.streams.tables import read_table

FORMATS = ("jsonl", "json", "csv", "tsv", "lines", "parquet")
_EXTENSIONS = {
    **{f".{name}": name for name in FORMATS},
    **{".ndjson": "jsonl", ".tab": "tsv", ".txt": "lines", ".pq": "parquet"},
}
_TABLE_LIKE = re.compile(
    r'\t|^"[^"]*"[,;]|[,;|]"?(?:label|sentiment|text)\b|^"?(?:label|text|id)"?[,;|]\S', re.I
)
_BETWEEN_ITEMS = re.compile(r"[\s,]*")


def read_records(path: str, options: InputOptions) -> Iterator[Record]:
    """A table's first record holds its column names, as a tuple."""
    name = source_name(path)
    suffix = Path(path.lower().removesuffix(".part").removesuffix(".gz")).suffix
    kind = options.input_format or _EXTENSIONS.get(suffix)
    if kind is not None and kind not in FORMATS:
        raise UsageError(f"unknown --input-format {kind!r}; use one of {', '.join(FORMATS)}")
    if path != "-" and Path(path).is_dir():
        yield from _class_folders(Path(path))
    elif kind == "parquet":
        yield from _parquet(path)
    else:
        with open_text(path) as stream:
            if kind == "json":
                yield from _json_values(stream, name)
            elif kind in ("csv", "tsv"):
                yield from read_table(read_lines(stream, name), name, kind, options)
            else:
                yield from _by_line(read_lines(stream, name), name, kind, options)


def read_jsonl(path: str) -> Iterator[Record]:
    """The records of a file that is JSONL whatever its name."""
    return read_records(path, InputOptions(input_format="jsonl"))


def _by_line(
    source: Iterator[Record], name: str, kind: str | None, options: InputOptions
) -> Iterator[Record]:
    lines = (line for line in source if line.raw.strip())
    first = next(lines, None)
    if first is None:
        return
    start = first.raw.strip()
    if kind == "jsonl" and (start == "[" or start.startswith("[{")):
        raise UsageError(
            f"{name} holds a JSON array; write one object a line, "
            "or for input rows give --input-format json"
        )
    if kind is None and start.startswith("{"):
        kind = "jsonl"
    elif kind != "jsonl" and not options.input_format:
        if start == "[" or start.startswith(("[{", '{"')):
            note(f"{name} is read as one text a line; for JSON give --input-format json")
        elif _TABLE_LIKE.search(start[:1000]):
            note(f"{name} is read as one text a line; for a table give --input-format csv or tsv")
    for line in itertools.chain([first], lines):
        if isinstance(line.value, RowError):
            yield line
        elif kind != "jsonl":
            yield Record(line.line, line.raw.rstrip("\r\n"), line.raw)
        else:
            try:
                value = records.from_json(line.raw)
                if not isinstance(value, dict):
                    raise RowError('not a JSON object; write a row like {"text": "..."}')
                yield Record(line.line, value, line.raw)
            except RowError as error:
                yield Record(line.line, error, line.raw)


def _json_values(stream: TextIO, name: str) -> Iterator[Record]:
    """The items of an array, or objects one after another, without holding the whole file."""
    decode = Decoder(name)
    buffer, line, in_array = "", 1, False
    while True:
        gap = _BETWEEN_ITEMS.match(buffer)
        assert gap
        line, buffer = line + gap[0].count("\n"), buffer[gap.end() :]
        if buffer[:1] == ("]" if in_array else "["):
            buffer, in_array = buffer[1:], not in_array
            continue
        try:
            _, end = records.LENIENT_JSON.raw_decode(buffer)
        except RecursionError:
            raise TextadvError(f"{name}, line {line}: {records.TOO_DEEP}") from None
        except ValueError as error:
            if len(buffer) > records.MAX_ROW_CHARACTERS:
                raise TextadvError(
                    f"{name}, line {line}: not valid JSON, or {records.TOO_LONG}"
                ) from None
            if more := stream.read(max(len(buffer), 1 << 14)):
                buffer += more
                continue
            if not buffer and not in_array:
                return
            cause = error.msg if isinstance(error, json.JSONDecodeError) else one_line(error)
            raise TextadvError(
                f"{name}, line {line}: not valid JSON ({cause}); repair the file, "
                "or give --input-format jsonl if it has one object a line"
            ) from None
        raw, buffer = buffer[:end], buffer[end:]
        try:
            yield Record(line, records.from_json(decode(raw)), raw)
        except RowError as error:
            yield Record(line, error, raw)
        line += raw.count("\n")


def _parquet(path: str) -> Iterator[Record]:
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        raise UsageError("reading Parquet needs pyarrow; run `pip install pyarrow`") from None
    try:
        table = parquet.ParquetFile(path)
        yield Record(0, tuple(table.schema_arrow.names), "")
        rows = (row for batch in table.iter_batches(batch_size=256) for row in batch.to_pylist())
        for number, row in enumerate(rows, 1):
            raw = records.to_json(row).decode()
            yield Record(number, json.loads(raw), raw)
    except (OSError, pyarrow.ArrowException) as error:
        raise UsageError(f"cannot read {path} as Parquet: {one_line(error)}") from None


def _visible(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))


def _class_folders(root: Path) -> Iterator[Record]:
    """One text a file, labelled by its folder."""
    classes = [entry for entry in _visible(root) if entry.is_dir()]
    if not classes:
        raise UsageError(f"{root} has no class folders; name its files instead, as in {root}/*")
    if root / "unsup" in classes:
        note(f"{root / 'unsup'} is left out: in aclImdb it holds unlabelled reviews, not a class")
        classes.remove(root / "unsup")
    for folder in classes:
        if any(entry.is_dir() for entry in _visible(folder)):
            raise UsageError(f"{folder} holds folders, not texts; give it in place of {root}")
    files = (file for folder in classes for file in _visible(folder))
    for number, file in enumerate(files, 1):
        name = source_name(f"{file.parent.name}/{file.name}")
        try:
            with open_text(str(file)) as stream:
                text = Decoder(name)(stream.read(records.MAX_ROW_CHARACTERS + 1))
            if len(text) > records.MAX_ROW_CHARACTERS:
                raise RowError(records.TOO_LONG)
            row = {"id": name, "text": text.rstrip("\r\n"), "label": name.partition("/")[0]}
            yield Record(number, row, text)
        except TextadvError as error:
            yield Record(number, RowError(f"{name}: {error}"), "")
