"""From a file's bytes to lines of text: gzip, byte-order marks and legacy encodings."""

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TextIO

from textadv.errors import RowError, TextadvError, UsageError
from textadv.notes import note
from textadv.streams.records import MAX_ROW_CHARACTERS, TOO_LONG, Record

STDIN = "-"

_UNDECODED = re.compile("[\udc80-\udcff]")
# Western text never has this many accented letters in a row; other scripts always do.
_UNDECODED_RUN = re.compile(rb"[\x80-\xff]{4}|(?:[\x81-\x9f][\x40-\x7e\x80-\xfc]){4}")
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or a workbook; unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook; save the sheet as CSV",
    b"PAR1": "Parquet; give it as a file, with --input-format parquet",
    b"%PDF": "a PDF; give its text as JSONL, CSV or plain lines",
    b"\xfd7zXZ": "xz-compressed; pipe it through xzcat",
    b"BZh91AY": "bzip2-compressed; pipe it through bzcat",
    b"\x28\xb5\x2f\xfd": "zstd-compressed; pipe it through zstdcat",
}


def source_name(path: str) -> str:
    return "<stdin>" if path == STDIN else path.encode(errors="replace").decode()


def _encoding(head: bytes, name: str) -> str:
    for magic, what in _NOT_TEXT.items():
        if head.startswith(magic):
            raise UsageError(f"{name} is {what}")
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 > 8 * min(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    if min(even, odd) > 1:
        raise UsageError(f"{name} holds binary data; give JSONL, CSV, TSV or plain lines")
    return "utf-8-sig"


@contextmanager
def open_text(path: str) -> Iterator[TextIO]:
    """Undecodable bytes stay in the text as lone surrogates, for `Decoder` to judge."""
    name = source_name(path)
    with ExitStack() as stack:
        try:
            # A reader of our own: a thread that waits on sys.stdin's lock would abort the exit.
            source = sys.stdin.fileno() if path == STDIN else path
            stream: Any = stack.enter_context(open(source, "rb", closefd=path != STDIN))
        except OSError as error:
            raise UsageError(f"cannot read {name}: {error.strerror}; check the path") from None
        try:
            if stream.peek(2).startswith(b"\x1f\x8b"):
                stream = gzip.GzipFile(fileobj=stream)
            encoding = _encoding(stream.peek(512)[:512], name)
            yield io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline="")
        except (EOFError, zlib.error, gzip.BadGzipFile, UnicodeDecodeError) as error:
            raise TextadvError(f"{name} is cut short or damaged ({error}); copy it again") from None


class Decoder:
    """Reads what is not UTF-8 as Windows-1252, unless that is plainly wrong."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._is_utf8: bool | None = None

    def __call__(self, text: str) -> str:
        if text.isascii():
            return text
        undecoded = len(_UNDECODED.findall(text))
        if self._is_utf8 is None:
            self._is_utf8 = not undecoded or self._is_damaged_utf8(text, undecoded)
        if not self._is_utf8:
            try:
                return text.encode(errors="surrogateescape").decode("cp1252")
            except UnicodeDecodeError:
                raise RowError("neither UTF-8 nor Windows-1252; convert it with iconv") from None
        if undecoded:
            raise RowError("bytes that are not UTF-8, in a UTF-8 file; repair this line")
        return text

    def _is_damaged_utf8(self, text: str, undecoded: int) -> bool:
        data = text.encode(errors="surrogateescape")
        if len(text) - len(text.encode("ascii", "ignore")) > 2 * undecoded:
            return True
        if _UNDECODED_RUN.search(data):
            from charset_normalizer import from_bytes

            guess = from_bytes(data).best()
            raise UsageError(
                f"{self._name} is neither UTF-8 nor Windows-1252; convert it, perhaps with "
                f"`iconv -f {guess.encoding if guess else 'ENCODING'} -t utf-8`"
            )
        note(f"{self._name} is not UTF-8; reading it as Windows-1252")
        return False


def read_lines(stream: TextIO, name: str) -> Iterator[Record]:
    """Each line with its ending."""
    decode = Decoder(name)
    number = 0
    while line := stream.readline(MAX_ROW_CHARACTERS + 1):
        number += 1
        try:
            if len(line) > MAX_ROW_CHARACTERS:
                rest = line
                while rest and not rest.endswith(("\n", "\r")):
                    rest = stream.readline(1 << 20)
                raise RowError(TOO_LONG)
            # Files joined by cat keep their byte-order marks; DOS ends a file with Ctrl-Z.
            line = decode(line).removeprefix("\ufeff").removesuffix("\x1a")
            yield Record(number, line, line)
        except RowError as error:
            yield Record(number, error, line)
