"""The paper's data sets and vectors, from their publishers' own files."""

import csv
import gzip
import io
import random
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import orjson

from textadv.errors import UsageError, one_line
from textadv.resources.download import DownloadError, cache_folder, download
from textadv.resources.files import packed_file

_IMDB_REVIEW = re.compile(r"aclImdb/((train|test)/(pos|neg)/\w+)\.txt")
_AG_CLASSES = {"1": "World", "2": "Sports", "3": "Business", "4": "Sci/Tech"}


def _lines(rows: Iterable[Mapping[str, object]]) -> Iterator[bytes]:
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


def _counter_fitted(archive: Path, name: str) -> Iterator[bytes]:
    from textadv.resources.neighbours import nearest_neighbours

    with zipfile.ZipFile(archive) as packed, packed.open("counter-fitted-vectors.txt") as file:
        yield from _lines(nearest_neighbours(io.TextIOWrapper(file, encoding="utf-8")))


class Dataset(NamedTuple):
    url: str
    download_name: str
    sha256: str | None
    folder: str
    files: tuple[str, ...]
    convert: Callable[[Path, str], Iterator[bytes]]


_SPLITS = ("train.jsonl.gz", "test.jsonl.gz")
# docs/credits.md says where each checksum is published.
DATASETS = {
    "glove": Dataset(
        "https://nlp.stanford.edu/data/glove.6B.zip",
        "glove.6B.zip",
        "617afb2fe6cbd085c235baf7a465b96f4112bd7f7ccb2b2cbd649fed9cbcf2fb",
        "glove",
        ("glove.6B.100d.txt.gz",),
        _glove,
    ),
    "imdb": Dataset(
        "https://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz",
        "aclImdb_v1.tar.gz",
        "c40f74a18d3b61f90feba1e17730e0d38e8b97c05fde7008942e91923d1658fe",
        "imdb",
        _SPLITS,
        _imdb,
    ),
    "ag-news": Dataset(
        "https://drive.usercontent.google.com/download"
        "?id=0Bz8a_Dbh9QhbUDNpeUdjb0wxRms&export=download&confirm=t",
        "ag_news_csv.tar.gz",
        "4e2fc37d369e6e317a8b62d0d2f11d379f8c3dde60c07c35a46b069a246498ad",
        "ag_news",
        _SPLITS,
        _ag_news,
    ),
    "counter-fitted": Dataset(
        "https://github.com/nmrksic/counter-fitting/raw/master/word_vectors"
        "/counter-fitted-vectors.txt.zip",
        "counter-fitted-vectors.txt.zip",
        None,  # Its authors publish none.
        "counter_fitted",
        ("neighbours.jsonl.gz",),
        _counter_fitted,
    ),
}


def fetch_dataset(name: str, root: Path | None) -> list[Path]:
    dataset = DATASETS[name]
    paths = [(root or cache_folder() / "data") / dataset.folder / file for file in dataset.files]
    for path in (path for path in paths if not path.exists()):
        try:
            archive = download(dataset.url, dataset.download_name, dataset.sha256)
        except DownloadError as error:
            place = cache_folder() / "downloads" / dataset.download_name
            raise UsageError(f"{error}; try again, or save that file as {place}") from None
        try:
            with packed_file(path, "gz") as packed:
                if not sum(map(packed.write, dataset.convert(archive, path.name))):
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
