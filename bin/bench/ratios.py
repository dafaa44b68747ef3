"""ratios.py FOLDER: the ratios of one run of `make bench`, as Markdown."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import budgets
from table import broken, edits_where_both_break, seconds

RACES = {
    "sentences-steepest": "DistilBERT sentences",
    "reviews-steepest": "DistilBERT reviews",
    "lstm-steepest": "LSTM",
    **{f"cnn-{method}": f"CNN, `{method}`" for method in ("pwws", "geometry", "steepest")},
}
AUDITS = {
    "sentences-five": "The five word threats on SST-2",
    "sentences-whole": "The whole suite there",
    "reviews-five": "The five word threats on reviews",
}
SHARES = (
    ("One-off on the CNN", budgets.ONE_OFF_WORDNET, budgets.TORCH),
    ("The same with the default edits and judge", budgets.ONE_OFF_CNN, budgets.TORCH),
    ("One-off on the default model", budgets.ONE_OFF_DEFAULT, budgets.TORCH),
    ("The same with `serve`", budgets.ONE_OFF_SERVED, budgets.TORCH),
    ("`make demo`", budgets.DEMO, budgets.TORCH),
    ("`stats` on a million rows", budgets.STATS, budgets.ORJSON),
)
AGAINST = {budgets.TORCH: budgets.TORCH, budgets.ORJSON: "orjson's parsing"}


def lines(folder: Path) -> Iterator[tuple[str, str]]:
    def read(name: str) -> dict:
        return json.loads((folder / f"{name}.json").read_text())

    for runner, title in RACES.items():
        own, peer = read(runner), read(f"{runner.partition('-')[0]}-peer")
        lead, (edits, peers_edits) = seconds(peer) / seconds(own), edits_where_both_break(own, peer)
        note = "; weaker" if broken(own) < broken(peer) or edits > peers_edits else ""
        yield title, f"{lead:,.{1 if lead < 100 else 0}f} times as fast as TextAttack{note}"
    for name, title in AUDITS.items():
        own, old = read(f"audit-{name}"), read(f"audit-{name.partition('-')[0]}-release")
        speed = f"{old['seconds'] / own['seconds']:.2f} times as fast as the release's five"
        costs = (f"{own[key]:,.0f} {key} against {old[key]:,.0f}" for key in ("seconds", "MB"))
        flips = f"{len(own['flips'])} flips against {len(old['flips'])}"
        missed = ", ".join(flip for flip in old["flips"] if flip not in own["flips"])
        yield title, "; ".join([speed, *costs, flips, f"misses {missed or 'none'}"])
    commands = read("commands")
    for title, own, other in SHARES:
        yield title, f"{commands[own] / commands[other]:.2f} of the time of {AGAINST[other]}"


if __name__ == "__main__":
    for cells in (("On one core", "Measured"), ("---", "---"), *lines(Path(sys.argv[1]))):
        print("|", " | ".join(cells), "|")
