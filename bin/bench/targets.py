"""targets.py FOLDER: one run of `make bench` beside the project's targets, as Markdown."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import budgets
from table import broken, edits_where_both_break, seconds

RACES = {
    "sentences-steepest": ("DistilBERT sentences", 8),
    "reviews-steepest": ("DistilBERT reviews", 40),
    "lstm-steepest": ("LSTM", 100),
    **{f"cnn-{method}": (f"CNN, `{method}`", 1500) for method in ("pwws", "geometry", "steepest")},
}
SHARES = (
    ("One-off on the CNN", budgets.ONE_OFF_WORDNET, budgets.TORCH, 0.35),
    ("The same with the default edits and judge", budgets.ONE_OFF_CNN, budgets.TORCH, 0.7),
    ("One-off on the default model", budgets.ONE_OFF_DEFAULT, budgets.TORCH, 1.5),
    ("The same with `serve`", budgets.ONE_OFF_SERVED, budgets.TORCH, 0.4),
    ("`stats` on a million rows", budgets.STATS, budgets.ORJSON, 3),
)
AGAINST = {budgets.TORCH: budgets.TORCH, budgets.ORJSON: "orjson's parsing"}


def lines(folder: Path) -> Iterator[tuple[str, ...]]:
    def read(name: str) -> dict:
        return json.loads((folder / f"{name}.json").read_text())

    for runner, (title, target) in RACES.items():
        own, peer = read(runner), read(f"{runner.partition('-')[0]}-peer")
        lead, (edits, peers_edits) = seconds(peer) / seconds(own), edits_where_both_break(own, peer)
        is_weaker = broken(own) < broken(peer) or edits > peers_edits
        verdict = ("met" if lead >= target else "missed") + "; weaker" * is_weaker
        figure = f"{lead:,.{1 if lead < 100 else 0}f} times as fast as TextAttack"
        yield title, figure, f"{target:,}", verdict
    commands = read("commands")
    for title, own, other, target in SHARES:
        share = commands[own] / commands[other]
        figure = f"{share:.2f} of the time of {AGAINST[other]}"
        yield title, figure, str(target), "met" if share <= target else "missed"


if __name__ == "__main__":
    header = ("On one core", "Measured", "Target", "Verdict"), ("---", "---", "--:", "---")
    for cells in (*header, *lines(Path(sys.argv[1]))):
        print("|", " | ".join(cells), "|")
