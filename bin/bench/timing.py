"""The stopwatch that both tools run under. It needs only the standard library."""

import json
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Row = dict[str, Any]


def read(path: str | Path) -> list[Row]:
    with Path(path).open(encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def measure(attack: Callable[[Row], Row], rows_file: str, output: str, started: float) -> None:
    """Time each row from its raw line to its written result, after one row of warming up."""
    attack({"text": "A fine film, and a good story too.", "label": None})
    ready = time.perf_counter()
    results = []
    with Path(rows_file).open(encoding="utf-8") as lines, Path(f"{output}.rows").open("w") as out:
        for line in lines:
            start, busy = time.perf_counter(), time.process_time()
            row = attack(json.loads(line))
            print(json.dumps(row), file=out, flush=True)
            attacked = row["attack"]
            results.append(
                {
                    "seconds": time.perf_counter() - start,
                    "cpu_seconds": time.process_time() - busy,
                    "status": attacked["status"],
                    "edits": len(attacked["edits"]),
                    "queries": attacked["queries"],
                }
            )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
    summary = {"start_up": ready - started, "peak_mb": megabytes, "rows": results}
    Path(output).write_text(json.dumps(summary) + "\n")
