"""audit.py CODE MODEL ROWS [FLAG...]: the time, memory and flips of one audit, as JSON.

CODE is the folder that holds the package, of this checkout or of a release.
A flip is a threat and a row's number, since a total would hide the loss of one behind a gain.
"""

import json
import shlex
import sys
import tempfile
from pathlib import Path

from budgets import ONE_THREAD, measure
from timing import read


def main(code: str, model: str, rows: str, *flags: str) -> None:
    python = f"{ONE_THREAD} PYTHONPATH={shlex.quote(str(Path(code).resolve()))} python -m textadv"
    audit = shlex.join(["audit", "-q", "-m", model, str(Path(rows).resolve()), "-o", "out", *flags])
    with tempfile.TemporaryDirectory() as folder:
        # This fills the caches.
        measure(f"{python} attack -q -m {model} --method steepest --text 'A fine film.'", folder)
        seconds, peak = measure(f"{python} {audit}", folder)
        results = read(Path(folder, "out/rows.jsonl"))
    texts = [row["text"] for row in read(rows)]
    flips = [
        f"{row['audit']['threat']} {1 + texts.index(row['text'])}"
        for row in results
        if row["attack"]["status"] == "success"
    ]
    print(json.dumps({"seconds": seconds, "MB": peak, "flips": flips}))


if __name__ == "__main__":
    main(*sys.argv[1:])
