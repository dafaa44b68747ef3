"""A victim whose answers can be worked out by hand, and which starts without torch."""

import math
import os
import re
import time
from pathlib import Path

WEIGHTS = {
    "good": 2,
    "charming": 3,
    "superb": 2,
    "wonderful": 1,
    "loved": 2,
    "bright": 1,
    "clean": 1,
}
WEIGHTS |= {"kind": 1, "helpful": 1, "dull": -3, "awful": -2, "terrible": -2, "dreadful": -2}
WEIGHTS |= {"enchanting": -1, "adored": -1, "tedious": 4, "abysmal": 4, "goodness": -4}


def predict(texts):
    time.sleep(float(os.environ.get("VICTIM_DELAY", 0)))
    if "POISON" in texts:
        os._exit(1)
    if "RAISE" in texts:
        raise ValueError("no such text")
    sums = (sum(WEIGHTS.get(word, 0) for word in re.findall(r"\w+", t.lower())) for t in texts)
    positives = (1 / (1 + math.exp(-0.1 - max(-30, total))) for total in sums)
    return [[1 - positive, positive] for positive in positives]


predict.classes = ["negative", "positive"]

if log := os.environ.get("VICTIM_LOG"):
    with Path(log).open("a") as file:
        print(os.getpid(), file=file)
