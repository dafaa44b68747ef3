"""table.py RESULT...: each runner beside the peer of its race, as Markdown."""

import json
import sys
from pathlib import Path
from statistics import fmean

from timing import Row

HEADER = (
    *("Race", "Runner", "ms an example", "Times as fast", "Model rows", "Broken"),
    *("Edits where both break", "Peak MB", "Start-up s"),
)


def attacked(result: Row) -> list[Row]:
    return [row for row in result["rows"] if row["status"] != "skipped"]


def seconds(result: Row) -> float:
    """Skipped rows take time too, so all of it is shared among the attacked ones."""
    return sum(row["seconds"] for row in result["rows"]) / len(attacked(result))


def broken(result: Row) -> int:
    return sum(row["status"] == "success" for row in result["rows"])


def edits_where_both_break(own: Row, peer: Row) -> list[float]:
    pairs = zip(own["rows"], peer["rows"], strict=True)
    both = [(a["edits"], b["edits"]) for a, b in pairs if a["status"] == b["status"] == "success"]
    return list(map(fmean, zip(*both, strict=True)))


def line(path: Path) -> list[str]:
    race, _, runner = path.stem.partition("-")
    own, peer = (json.loads(p.read_text()) for p in (path, path.with_stem(f"{race}-peer")))
    rows = attacked(own)
    edits = " against ".join(f"{mean:.2f}" for mean in edits_where_both_break(own, peer))
    return [
        race,
        "TextAttack" if runner == "peer" else runner,
        f"{1000 * seconds(own):,.1f}",
        f"{seconds(peer) / seconds(own):,.1f}",
        f"{fmean(row['queries'] for row in rows):,.0f}",
        f"{broken(own)} of {len(rows)}",
        "" if runner == "peer" else edits,
        f"{own['peak_mb']:,.0f}",
        f"{own['start_up']:.1f}",
    ]


if __name__ == "__main__":
    for cells in (HEADER, ["---"] * 2 + ["--:"] * 7, *map(line, map(Path, sys.argv[1:]))):
        print("|", " | ".join(cells), "|")
