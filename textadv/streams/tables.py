"""CSV and TSV as people have them: any usual separator, title rows, or no header."""

import csv
from collections import Counter, deque
from collections.abc import Iterator, Sequence

from textadv.errors import RowError, UsageError
from textadv.notes import note
from textadv.options import InputOptions
from textadv.streams.fields import LABEL_NAMES, TEXT_NAMES, column_key
from textadv.streams.records import MAX_ROW_CHARACTERS, TOO_LONG, Record

_SEPARATORS = ",;\t|"
_ONE_COLUMN = "\x1f"  # A separator that no text holds.
_HEAD_LINES = 20
_MAX_LINES_A_ROW = 10_000

csv.field_size_limit(MAX_ROW_CHARACTERS)


class _Lines:
    """Lines that can be put back, so that one unclosed quote swallows no later row."""

    def __init__(self, lines: Iterator[Record]) -> None:
        self._lines = lines
        self._returned: deque[Record] = deque()

    def take(self) -> Record | None:
        return self._returned.popleft() if self._returned else next(self._lines, None)

    def put_back(self, lines: Sequence[Record]) -> None:
        self._returned.extendleft(reversed(lines))


def _cells(line: Record, separator: str) -> list[str]:
    return next(csv.reader([line.raw.rstrip("\r\n")], delimiter=separator), [])


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _find_header(
    lines: _Lines, separators: str, names: set[str]
) -> tuple[list[Record], int | None, str]:
    """The first lines, which of them is the header if any, and the separator."""
    head: list[Record] = []
    lone_name = None
    while len(head) < _HEAD_LINES and (line := lines.take()):
        if not head and len(declared := line.raw.strip('"\r\n')) == 5 and declared[:4] == "sep=":
            separators = declared[4]
            continue
        head.append(line)
        splits = {separator: _cells(line, separator) for separator in separators}
        named = [s for s, cells in splits.items() if names & set(map(column_key, cells))]
        if not named:
            continue
        separator = max(named, key=lambda s: len(splits[s]))
        width = _filled(splits[separator])
        # Below lines as wide as itself, one known name may be a mere cell of data; two are not.
        is_widest = all(_filled(_cells(above, separator)) < width for above in head[:-1])
        if width > 1 and (is_widest or len(names & set(map(column_key, splits[separator]))) > 1):
            return head, len(head) - 1, separator
        # One name alone may be a title, with the real header below it.
        if width == 1 and lone_name is None:
            lone_name = len(head) - 1, separator if len(splits[separator]) > 1 else _ONE_COLUMN
    if lone_name:
        return head, *lone_name
    return head, None, max(separators, key=lambda s: _usual_width(head, s)[::-1])


def _usual_width(head: Sequence[Record], separator: str) -> tuple[int, int]:
    """The commonest number of cells above one, and how many lines have it."""
    widths = Counter(len(_cells(line, separator)) for line in head)
    return next((pair for pair in widths.most_common() if pair[0] > 1), (1, 0))


def _column_names(cells: Sequence[str], name: str) -> list[str]:
    columns = [cell.strip() or f"column_{number}" for number, cell in enumerate(cells, 1)]
    for column, count in Counter(columns).items():
        if count > 1:
            raise UsageError(f"{name} has {count} columns named {column!r}; rename all but one")
    return columns


def _split(
    first: Record, lines: _Lines, separator: str, width: int, plain_quotes: bool
) -> list[str]:
    """The cells of the row that starts at this line."""
    if isinstance(first.value, RowError):
        raise first.value
    plain = first.raw.rstrip("\r\n").split(separator)
    if not any(cell.lstrip(" ").startswith('"') for cell in plain):
        return plain
    taken = [first]

    def feed() -> Iterator[str]:
        yield first.raw
        size = 0
        while len(taken) < _MAX_LINES_A_ROW and (line := lines.take()):
            taken.append(line)
            size += len(line.raw)
            if isinstance(line.value, RowError) or size > MAX_ROW_CHARACTERS:
                return
            yield line.raw

    try:
        cells = next(csv.reader(feed(), delimiter=separator, strict=True, skipinitialspace=True))
    except csv.Error:
        cells = []
    if plain_quotes and all(line.raw.count(separator) == width - 1 for line in taken):
        # TSV has no quoting, unless its writer plainly needed some.
        if len(taken) > 1 or '""' not in first.raw:
            cells = []
    elif len(taken) > 1 and len(cells) != width:
        cells = []
    if cells:
        return [cell.replace("\r\n", "\n") for cell in cells]
    lines.put_back(taken[1:])
    if (plain_quotes and len(plain) == width) or separator == _ONE_COLUMN:
        return plain
    too_long = sum(len(line.raw) for line in taken) > MAX_ROW_CHARACTERS
    raise RowError(TOO_LONG if too_long else 'a quote is not closed; write a quote in a cell as ""')


def read_table(
    source: Iterator[Record], name: str, kind: str, options: InputOptions
) -> Iterator[Record]:
    lines = _Lines(source)
    given = [*options.text_field, options.label_field, options.before_field, options.after_field]
    by_name = {column_key(field) for field in given if field and not field.isdecimal()}
    separators = "\t,;|" if kind == "tsv" else _SEPARATORS
    head, header, separator = _find_header(lines, separators, by_name | {*TEXT_NAMES, *LABEL_NAMES})
    filled = [line for line in head if line.raw.strip(_SEPARATORS + " \r\n")]
    if not filled:
        return
    if header is not None:
        columns = _column_names(_cells(head[header], separator), name)
        if titles := sum(line.line < head[header].line for line in filled):
            note(f"{name}: the header is line {head[header].line}; {titles} above it left out")
        lines.put_back(head[header + 1 :])
    elif options.text_field and not by_name:
        columns = _column_names([""] * _usual_width(head, separator)[0], name)
        note(f"{name} has no header that textadv knows; line {filled[0].line} is read as data")
        lines.put_back(head)
    else:
        start = ", ".join(repr(cell[:25]) for cell in _cells(filled[0], separator)[:8])
        raise UsageError(
            f"cannot tell which column of {name} is the text; it starts with {start}. Give "
            "--text-field and --label-field, by name, or by number from 1 if there is no header"
        )
    sample = head[header] if header is not None else filled[0]
    all_quoted = all(cell.startswith('"') for cell in sample.raw.split(separator))
    plain_quotes = separator == "\t" and not all_quoted
    yield Record(sample.line, tuple(columns), sample.raw)
    while line := lines.take():
        try:
            cells = _split(line, lines, separator, len(columns), plain_quotes)
            if not _filled(cells):
                continue
            if len(cells) < len(columns) or _filled(cells[len(columns) :]):
                raise RowError(
                    f"{len(cells)} cells, where the table has {len(columns)} columns; "
                    f"put a cell that holds {separator!r} or a line break in quotes"
                )
            if [cell.strip() for cell in cells] != columns:  # Joined files repeat their header.
                yield Record(line.line, dict(zip(columns, cells, strict=False)), line.raw)
        except RowError as error:
            yield Record(line.line, error, line.raw)
