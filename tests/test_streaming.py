"""Pipes, interruptions and workers, with real processes."""

import json
import os
import pty
import resource
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import pytest
from shell import COMMAND, KEYWORDS, REVIEWS, parse, rows_of, textadv

ATTACK = ["attack", "-m", KEYWORDS, "--synonyms", "wordnet"]
SLOW = {"VICTIM_DELAY": "0.004"}


@contextmanager
def running(*command, env=None, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    environment = {**os.environ, **(env or {})}
    # A shell starts a background job with Ctrl-C ignored, and its children inherit that.
    options.setdefault("preexec_fn", lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    with subprocess.Popen(list(map(str, command)), env=environment, **pipes | options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def lines_in(path):
    return path.read_bytes().count(b"\n") if path.exists() else 0


@pytest.fixture(scope="module")
def unbroken():
    return textadv(*ATTACK, REVIEWS).stdout


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_slow_producer_is_answered_and_a_closed_pipe_ends_quietly(jobs):
    with running(*COMMAND, *ATTACK, "--jobs", jobs) as process:
        for text in ("good", "dull"):
            os.write(process.stdin.fileno(), f"{text}\n".encode())
            assert json.loads(process.stdout.readline())["text"] == text
        process.stdout.close()
        os.write(process.stdin.fileno(), b"more\n")
        assert process.wait(30) == 141
        assert process.stderr.read() == b""


def test_a_terminal_for_input_shows_help():
    leader, follower = pty.openpty()
    with running(*COMMAND, "attack", stdin=follower) as process:
        assert process.wait(30) == 2
        assert b"Usage: textadv attack" in process.stderr.read()
    os.close(leader)
    os.close(follower)


@pytest.mark.parametrize(
    ("sent", "code", "jobs"),
    [(signal.SIGINT, 130, 1), (signal.SIGINT, 130, 2), (signal.SIGKILL, -9, 2)],
)
def test_an_interrupted_run_resumes_to_the_same_bytes(sent, code, jobs, unbroken, tmp_path):
    output, part = tmp_path / "out.jsonl", tmp_path / "out.jsonl.part"
    with running(*COMMAND, *ATTACK, REVIEWS, "-o", output, "--jobs", jobs, env=SLOW) as process:
        wait_until(lambda: lines_in(part) >= 3)
        process.send_signal(sent)
        # The pipe closes only when the workers, which share it, have ended too.
        assert b"Traceback" not in process.stderr.read()
        assert process.wait(30) == code
    assert not output.exists()
    with part.open("ab") as file:
        file.write(b'{"id": 99, "text": "torn')
    assert "going on after" in textadv(*ATTACK, REVIEWS, "-o", output, "--resume").stderr
    assert (output.read_text(), part.exists()) == (unbroken, False)


def test_a_full_disk_keeps_the_finished_rows(unbroken, tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    output = tmp_path / "out.jsonl"
    with running(*COMMAND, *ATTACK, REVIEWS, "-o", output, preexec_fn=small_disk) as process:
        assert process.wait(60) == 1
        assert b"what is finished is in" in process.stderr.read()
    textadv(*ATTACK, REVIEWS, "-o", output, "--resume")
    assert output.read_text() == unbroken


def test_resume_refuses_other_settings_or_input_and_changes_nothing(unbroken, tmp_path):
    output, part = tmp_path / "out.jsonl", tmp_path / "out.jsonl.part"
    part.write_text(start := unbroken[:5000])
    call = [*ATTACK, "-o", output, "--resume"]
    assert "other settings" in textadv(*call, REVIEWS, "--max-edits", 3, code=2).stderr
    assert "other input" in textadv(*call, REVIEWS, "--shard", "1/2", code=2).stderr
    assert "other input" in textadv(*call, REVIEWS, "--limit", 2, code=2).stderr
    assert part.read_text() == start
    textadv(*ATTACK, REVIEWS, "--limit", 1, "-o", output)
    assert (tmp_path / "out.jsonl.part.old").read_text() == start
    textadv(*call, REVIEWS)
    assert output.read_text() == unbroken


def test_output_never_overwrites_an_input(tmp_path):
    (rows := tmp_path / "rows.txt").write_text("good\n")
    (link := tmp_path / "link.txt").symlink_to(rows)
    for command in (ATTACK, ["stats"], ["report"], ["freq-table"]):
        assert "overwrite an input" in textadv(*command, rows, "-o", link, code=2).stderr
    with rows.open() as stdin, running(*COMMAND, "stats", "-o", rows, stdin=stdin) as process:
        assert process.wait(30) == 2
    assert rows.read_text() == "good\n"


def test_a_second_run_on_one_output_stops_and_spoils_nothing(tmp_path):
    call, part = [*ATTACK, "-o", tmp_path / "out.jsonl"], tmp_path / "out.jsonl.part"
    with running(*COMMAND, *call) as first:
        os.write(first.stdin.fileno(), b"good\n")
        wait_until(lambda: lines_in(part) == 1)
        for more in ([], ["--resume"]):
            message = textadv(*call, *more, stdin="good\nother\n", code=2).stderr
            assert f"another run is writing {tmp_path / 'out.jsonl'}" in message
        first.communicate(b"dull\n", timeout=30)
        assert first.returncode == 0
    assert [row["text"] for row in rows_of(tmp_path / "out.jsonl")] == ["good", "dull"]
    assert [path.name for path in tmp_path.iterdir()] == ["out.jsonl"]


def test_appending_to_the_input_is_refused(tmp_path):
    (rows := tmp_path / "rows.txt").write_text("good\n")
    with (
        rows.open("a") as stdout,
        running(*COMMAND, "predict", "-m", KEYWORDS, rows, stdout=stdout) as process,
    ):
        assert process.wait(30) == 2
        assert b"standard output goes to the input" in process.stderr.read()
    assert rows.read_text() == "good\n"


def test_a_killed_worker_loses_no_row(unbroken, tmp_path):
    output, log = tmp_path / "out.jsonl", tmp_path / "loads"
    call = [*COMMAND, *ATTACK, REVIEWS, "-o", output, "--jobs", 2]
    with running(*call, env={**SLOW, "VICTIM_LOG": str(log)}) as process:
        wait_until(lambda: lines_in(tmp_path / "out.jsonl.part") >= 3 and lines_in(log) == 2)
        os.kill(int(log.read_text().split()[0]), signal.SIGKILL)
        assert process.wait(90) == 0
    assert output.read_text() == unbroken
    loads = log.read_text().split()
    assert len(loads) == len(set(loads))


def test_a_row_that_kills_workers_is_the_only_one_lost():
    done = textadv("predict", "-m", KEYWORDS, "--jobs", 2, stdin="good\nPOISON\ndull\n", code=1)
    assert ["error" in row for row in parse(done.stdout)] == [False, True, False]


def test_jobs_shards_and_a_cluster_agree_with_one_process(cnn, attacked, unbroken, tmp_path):
    pytest.importorskip("distributed")
    call, expected = ["attack", REVIEWS, "-m", cnn, "--synonyms", "wordnet"], rows_of(attacked)[:24]
    assert parse(textadv(*call, "--jobs", 2, "--limit", 24).stdout) == expected
    for shard in (0, 1):
        assert (
            parse(textadv(*call, "--shard", f"{shard}/2", "--limit", 12).stdout)
            == expected[shard::2]
        )
    dask, file = [sys.executable, "-m", "dask"], tmp_path / "scheduler.json"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    local += ["--scheduler-file", file]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": tmp_path}
    with ExitStack() as stack:
        stack.enter_context(running(*dask, "scheduler", "--port", 0, *local, **quiet))
        wait_until(lambda: file.exists() and file.read_text().strip().endswith("}"))
        log, output = tmp_path / "loads", tmp_path / "out.jsonl"
        worker = [*dask, "worker", "--no-nanny", "--nthreads", 1, *local]
        env = {"VICTIM_DELAY": "0.01", "VICTIM_LOG": str(log)}
        workers = [stack.enter_context(running(*worker, env=env, **quiet)) for _ in range(2)]
        cluster = ["--cluster", json.loads(file.read_text())["address"]]
        assert parse(textadv(*call, *cluster, "--limit", 24).stdout) == expected
        with running(*COMMAND, *ATTACK, REVIEWS, "-o", output, *cluster) as process:
            wait_until(lambda: lines_in(tmp_path / "out.jsonl.part") >= 3 and lines_in(log) == 2)
            workers[0].kill()
            assert process.wait(90) == 0
    assert output.read_text() == unbroken
    assert lines_in(log) == 2
