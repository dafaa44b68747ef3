"""Run the real command."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock

import pytest

from textadv import notes
from textadv.cli.main import main

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "fixtures"
REVIEWS = FIXTURES / "reviews.jsonl"
AWKWARD = FIXTURES / "inputs"
KEYWORDS = f"{ROOT}/tests/keyword_victim.py:predict"
COMMAND = [sys.executable, "-m", "textadv"]


@contextmanager
def _standard_streams(files):
    """Real descriptors, since the command reads and writes those."""
    kept, objects = [os.dup(number) for number in range(3)], (sys.stdin, sys.stdout, sys.stderr)
    for number, file in enumerate(files):
        os.dup2(file.fileno(), number)
    try:
        with (
            open(0, encoding="utf-8", closefd=False) as sys.stdin,
            open(1, "w", encoding="utf-8", closefd=False) as sys.stdout,
            open(2, "w", encoding="utf-8", closefd=False) as sys.stderr,
        ):
            yield
    finally:
        sys.stdin, sys.stdout, sys.stderr = objects
        for number, descriptor in enumerate(kept):
            os.dup2(descriptor, number)
            os.close(descriptor)


def _in_this_process(arguments, stdin):
    with ExitStack() as stack:
        files = [stack.enter_context(tempfile.TemporaryFile()) for _ in range(3)]
        files[0].write(stdin.encode())
        files[0].seek(0)
        stack.enter_context(mock.patch.object(sys, "argv", ["textadv", *arguments]))
        stack.enter_context(mock.patch.dict(os.environ))
        stack.callback(notes.set_quiet, False)
        with _standard_streams(files), pytest.raises(SystemExit) as ended:
            main()
        out, err = ((file.seek(0), file.read().decode())[1] for file in files[1:])
    return subprocess.CompletedProcess(arguments, ended.value.code or 0, out, err)


def textadv(*arguments, stdin="", code=0, env=None, cwd=None):
    """It gets a process of its own if it is given workers, an environment or a folder."""
    arguments = list(map(str, arguments))
    if env is None and cwd is None and not {"--jobs", "--cluster"} & set(arguments):
        done = _in_this_process(arguments, stdin)
    else:
        done = subprocess.run(
            [*COMMAND, *arguments],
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
    for change in sorted(changes, key=lambda change: (-change["start"], -change["end"])):
        assert text[change["start"] : change["end"]] == change["old"]
        text = text[: change["start"]] + change["new"] + text[change["end"] :]
    return text
