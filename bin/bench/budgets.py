"""budgets.py MODEL DATA DETECTOR: time and memory of whole commands, as Markdown.

MODEL is the IMDB CNN, and DETECTOR an fgws detector for it.
"""

import gzip
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

BIN = Path(sys.executable).parent
ONE_THREAD = "OMP_NUM_THREADS=1"
Entry = tuple[str, str, int]  # A title, a shell command, and how often to run it.


def measure(command: str, folder: str) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the largest process."""
    start = time.perf_counter()
    process = subprocess.Popen(
        ["bash", "-o", "pipefail", "-c", command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        cwd=folder,
        env={**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"},
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def write_lengths(test_file: Path, folder: Path) -> None:
    """The same words, as 2,000 texts of 50 and as 200 of 500."""
    with gzip.open(test_file, "rt", encoding="utf-8") as lines:
        words = [word for _ in range(1000) for word in json.loads(next(lines))["text"].split()]
    for length in (50, 500):
        texts = (" ".join(words[start : start + length]) for start in range(0, 100_000, length))
        rows = "".join(json.dumps({"text": text}) + "\n" for text in texts)
        (folder / f"{length}-words.jsonl").write_text(rows)


def entries(model: str, test: str, sst2: str, detector: str) -> list[Entry]:
    attack = f"textadv attack -q -m {model} --synonyms wordnet"
    detect = f"textadv detect -q -m {model} --detector {detector} {test}"
    half = f"{attack} {test} --limit 12500"
    default = f"textadv attack -q {sst2} --limit 219 | textadv stats >&2"  # 200 are correct.
    million = "for _ in $(seq 1000); do cat thousand.jsonl; done | textadv stats"
    return [
        ("`--help`", "textadv --help", 7),
        ("`stats`, 20 attack rows", "head -20 thousand.jsonl | textadv stats", 7),
        ("`import torch`, for comparison", "python -c 'import torch'", 7),
        ("One-off attack", f"textadv attack -m {model} --text 'A charming film.'", 7),
        ("`attack`, 2,500 reviews", f"{attack} {test} --limit 2500", 1),
        ("`attack` into `stats`, 25,000 reviews", f"{attack} {test} | textadv stats >&2", 1),
        ("`attack`, 2,000 texts of 50 words", f"{attack} 50-words.jsonl", 1),
        ("`attack`, 200 texts of 500 words", f"{attack} 500-words.jsonl", 1),
        ("`attack`, 12,500 reviews, one thread", f"{ONE_THREAD} {half}", 1),
        ("`attack`, 12,500 reviews, `--jobs 2`", f"{half} --jobs 2", 1),
        ("`attack` with no options, 219 SST-2 sentences", default, 1),
        ("`detect` with fgws, 5,000 reviews", f"{detect} --limit 5000", 1),
        ("`stats`, a million attack and detect rows", million, 1),
    ]


def main(model: str, data: str, detector: str) -> None:
    test_file = Path(data, "imdb/test.jsonl.gz")
    paths = (model, test_file, Path(data, "sst2/dev.tsv"), detector)
    model, test, sst2, detector = (shlex.quote(str(Path(path).resolve())) for path in paths)
    print("| Command | Seconds | Peak MB |\n| --- | --: | --: |")
    with tempfile.TemporaryDirectory() as folder:
        write_lengths(test_file, Path(folder))
        measure(
            f"textadv attack -m {model} --synonyms wordnet {test} --limit 1000 "
            f"| textadv detect -m {model} --detector {detector} > thousand.jsonl",
            folder,
        )
        for title, command, repeats in entries(model, test, sst2, detector):
            seconds, peaks = zip(*(measure(command, folder) for _ in range(repeats)), strict=True)
            print(f"| {title} | {median(seconds):.2f} | {max(peaks):,.0f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
