"""grammar.py ATTACK_FILE...: the grammar errors that swaps add, by the Harper checker."""

import json
import sys
from pathlib import Path

import harper

MOST_TEXTS = 400
# Spelling and style are no errors of grammar. Harper files a/an under Miscellaneous.
GRAMMAR = {"Agreement", "Grammar", "Miscellaneous", "Usage", "Word Choice", "WordChoice"}


def main(files: list[str]) -> None:
    linter = harper.Linter()

    def errors(text: str) -> int:
        return sum(str(lint.lint_kind) in GRAMMAR for lint in linter.lint(text))

    print("| Run | Swaps | New errors | Per 100 swaps |\n| --- | --: | --: | --: |")
    for file in map(Path, files):
        with file.open(encoding="utf-8") as lines:
            rows = [row for row in map(json.loads, lines) if row["attack"]["edits"]][:MOST_TEXTS]
        swaps = sum(len(row["attack"]["edits"]) for row in rows)
        added = sum(max(0, errors(row["attack"]["text"]) - errors(row["text"])) for row in rows)
        print(f"| {file.name.partition('.')[0]} | {swaps} | {added} | {100 * added / swaps:.1f} |")


if __name__ == "__main__":
    main(sys.argv[1:])
