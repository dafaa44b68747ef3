"""Every released field of attack, detect and predict rows, against the recorded ones."""

import functools
import platform
import re

import golden
import pytest
from shell import rows_of

# These change with any entry of the lexicon, whether or not a row does.
DIGESTS = re.compile(r"(?:(?<=lexicon:)|(?<=minilm@))[0-9a-f]{8}")
recorded = functools.cache(lambda victim: rows_of(golden.FOLDER / f"{victim}.jsonl"))


def as_released(now, then):
    """Without the fields that were added since, and with figures equal up to rounding."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: as_released(now[key], then[key]) for key in then if key in now}
    if isinstance(then, list) and isinstance(now, list) and len(now) == len(then):
        return list(map(as_released, now, then))
    if (
        isinstance(then, str)
        and isinstance(now, str)
        and DIGESTS.sub("", now) == DIGESTS.sub("", then)
    ):
        return then
    is_close = isinstance(then, float) and now == pytest.approx(then, abs=1e-4, rel=1e-3)
    return then if is_close else now


@pytest.mark.parametrize(
    ("victim", "case"), [(v, case) for v in golden.VICTIMS for case in golden.cases_of(v)]
)
def test_a_call_gives_its_golden_rows(victim, case):
    if victim == "transformer" and "steepest" in case and platform.machine() != "x86_64":
        pytest.skip("its queries were counted with ranking in low precision")
    then = [row for row in recorded(victim) if row["case"] == case]
    now = [{"case": case, **result} for result in golden.replay(victim, case)]
    if victim == "transformer" and "steepest" in case:
        # Near-ties order its shortlist by the processor: one row takes 874 on Intel, 876 on AMD.
        for ours, theirs in zip(now, then, strict=True):
            assert ours["queries"] == pytest.approx(theirs["queries"], rel=0.005)
            ours["queries"] = theirs["queries"]
    assert as_released(now, then) == then
