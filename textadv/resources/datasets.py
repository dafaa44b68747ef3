"""The paper's data sets and vectors, from their publishers' own files."""

import csv
import gzip
import io
import random
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import orjson

from textadv.errors import UsageError, one_line
from textadv.resources.download import DownloadError, cache_folder, download
from textadv.resources.files import atomic_file

_IMDB_REVIEW = re.compile(r"aclImdb/((train|test)/(pos|neg)/\w+)\.txt")
_AG_CLASSES = {"1": "World", "2": "Sports", "3": "Business", "4": "Sci/Tech"}


def _lines(rows: Iterable[dict[str, str]]) -> Iterator[bytes]:
    return (orjson.dumps(row) + b"\n" for row in rows)


def _imdb(archive: Path, name: str) -> Iterator[bytes]:
    rows = []
    with tarfile.open(archive) as packed:
        for member in packed:
            match = _IMDB_REVIEW.fullmatch(member.name)
            if match and name.startswith(match[2]) and (file := packed.extractfile(member)):
                label = "positive" if match[3] == "pos" else "negative"
                rows.append({"id": match[1], "text": file.read().decode(), "label": label})
    rows.sort(key=lambda row: row["id"])
    random.Random(0).shuffle(rows)  # The archive is sorted by label, which --limit must not be.
    return _lines(rows)


def _ag_news(archive: Path, name: str) -> Iterator[bytes]:
    split = name.partition(".")[0]
    with tarfile.open(archive) as packed:
        file = packed.extractfile(f"ag_news_csv/{split}.csv")
        table = csv.reader(io.StringIO(file.read().decode() if file else "", newline=""))
    return _lines(
        {"id": f"{split}/{number}", "text": f"{title} {description}", "label": _AG_CLASSES[label]}
        for number, (label, title, description) in enumerate(table)
    )


def _glove(archive: Path, name: str) -> Iterator[bytes]:
    with zipfile.ZipFile(archive) as packed, packed.open(name.removesuffix(".gz")) as file:
        yield from file


class Dataset(NamedTuple):
    url: str
    download_name: str
    folder: str
    files: tuple[str, ...]
    convert: Callable[[Path, str], Iterator[bytes]]


_SPLITS = ("train.jsonl.gz", "test.jsonl.gz")
DATASETS = {
    "glove": Dataset(
        "https://nlp.stanford.edu/data/glove.6B.zip",
        "glove.6B.zip",
        "glove",
        ("glove.6B.100d.txt.gz",),
        _glove,
    ),
    "imdb": Dataset(
        "https://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz",
        "aclImdb_v1.tar.gz",
        "imdb",
        _SPLITS,
        _imdb,
    ),
    "ag-news": Dataset(
        "https://drive.usercontent.google.com/download"
        "?id=0Bz8a_Dbh9QhbUDNpeUdjb0wxRms&export=download&confirm=t",
        "ag_news_csv.tar.gz",
        "ag_news",
        _SPLITS,
        _ag_news,
    ),
}


def fetch_dataset(name: str, root: Path | None) -> list[Path]:
    dataset = DATASETS[name]
    paths = [(root or cache_folder() / "data") / dataset.folder / file for file in dataset.files]
    for path in (path for path in paths if not path.exists()):
        try:
            archive = download(dataset.url, dataset.download_name)
        except DownloadError as error:
            place = cache_folder() / "downloads" / dataset.download_name
            raise UsageError(f"{error}; try again, or save that file as {place}") from None
        try:
            with atomic_file(path) as file, gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
                packed.writelines(dataset.convert(archive, path.name))
                if not packed.tell():
                    raise ValueError("it holds no rows")
        except (
            *(tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, csv.Error),
            *(EOFError, KeyError, ValueError),
        ) as error:
            archive.replace(f"{archive}.bad")
            raise UsageError(
                f"the download is not {dataset.download_name} as published ({one_line(error)}); "
                f"it is kept as {archive}.bad, so fetch it again"
            ) from None
    return paths
