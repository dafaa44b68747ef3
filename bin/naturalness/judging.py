"""Blind judging of swaps against rubric.md.

judging.py sheet DIR ATTACK_FILE...   writes DIR/sheet.txt for the judge, and DIR/key.jsonl
judging.py score DIR                  joins DIR/answers.txt ("17 yes no" a line) to the key,
                                      and prints the verdicts: word pairs, and no data set's text
"""

import json
import random
import sys
from pathlib import Path

SWAPS_A_RUN = 200
CONTEXT = 130


def passage(text: str, edit: dict) -> str:
    first = min(change["start"] for change in (edit, *edit.get("agreement", ())))
    article = "".join(f"{change['new']} " for change in edit.get("agreement", ()))
    left, right = text[:first][-CONTEXT:], text[edit["end"] :][:CONTEXT]
    marked = f"{left}{article}[{edit['old']} → {edit['new']}]{right}"
    return " ".join(marked.replace("<br />", " ").split())


def sheet(folder: Path, files: list[str]) -> None:
    generator, items = random.Random(0), []
    for file in files:
        rows = map(json.loads, Path(file).read_text(encoding="utf-8").split("\n")[:-1])
        swaps = [(row, edit) for row in rows for edit in row["attack"]["edits"]]
        items += generator.sample(swaps, min(SWAPS_A_RUN, len(swaps)))
    generator.shuffle(items)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "sheet.txt").open("w") as lines, (folder / "key.jsonl").open("w") as key:
        for number, (row, edit) in enumerate(items, 1):
            print(number, passage(row["text"], edit), file=lines)
            swap = {name: edit[name] for name in ("start", "old", "new")}
            print(json.dumps({**row["tags"], "id": row["id"], **swap}), file=key)


def score(folder: Path) -> None:
    answers = sorted(map(str.split, (folder / "answers.txt").open()), key=lambda a: int(a[0]))
    key = map(json.loads, (folder / "key.jsonl").open())
    tallies: dict[str, list[bool]] = {}
    for swap, (_, meaning, grammar) in zip(key, answers, strict=True):
        print(json.dumps({**swap, "meaning": meaning == "yes", "grammar": grammar == "yes"}))
        run = f"{swap['data']} {swap['attack']}"
        tallies.setdefault(run, []).append(meaning == grammar == "yes")
    for run, kept in sorted(tallies.items()):
        print(f"{run}: {sum(kept)} of {len(kept)} keep both", file=sys.stderr)


if __name__ == "__main__":
    if sys.argv[1] == "sheet":
        sheet(Path(sys.argv[2]), sys.argv[3:])
    else:
        score(Path(sys.argv[2]))
