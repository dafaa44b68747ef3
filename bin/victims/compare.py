"""compare.py BASELINE RUN...: what each run keeps of the baseline's successes, and at what cost."""

import json
import sys
from pathlib import Path
from statistics import mean

RESULT = ("status", "reason", "text", "before", "after", "edits", "queries")


def attacks(path):
    return [json.loads(line)["attack"] for line in Path(path).read_text().splitlines()]


baseline = attacks(sys.argv[1])
for path in sys.argv[1:]:
    pairs = list(zip(baseline, run := attacks(path), strict=True))
    both = [(old, new) for old, new in pairs if old["text"] and new["text"]]
    figures = {
        "run": Path(path).stem,
        "broken": sum(bool(new["text"]) for new in run),
        "broken_by_both": len(both),
        "edits_there": [round(mean(len(pair[n]["edits"]) for pair in both), 2) for n in (0, 1)],
        "mean_queries": round(mean(new["queries"] for new in run if new["status"] != "skipped")),
        "most_queries": max(new["queries"] for new in run),
        "same_rows": sum(all(old[key] == new[key] for key in RESULT) for old, new in pairs),
    }
    print(json.dumps(figures))
