"""Run the real command through real pipes."""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "fixtures"
REVIEWS = FIXTURES / "reviews.jsonl"
AWKWARD = FIXTURES / "inputs"
KEYWORDS = f"{ROOT}/tests/keyword_victim.py:predict"
COMMAND = [sys.executable, "-m", "textadv"]


def textadv(*arguments, stdin="", code=0, env=None, cwd=None):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, **(env or {})},
        cwd=cwd,
        timeout=240,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == code, done.stderr
    return done


def parse(text):
    return [json.loads(line) for line in text.split("\n") if line]


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def rows_of(path):
    return parse(Path(path).read_text(encoding="utf-8"))


def applied(text, edits):
    changes = [change for edit in edits for change in (edit, *edit.get("agreement", ()))]
    for change in sorted(changes, key=lambda change: -change["start"]):
        assert text[change["start"] : change["end"]] == change["old"]
        text = text[: change["start"]] + change["new"] + text[change["end"] :]
    return text
