"""The attacker's part in adversarial training (the paper's section 4.4)."""

import random
from collections.abc import Iterator, Sequence

from textadv.attacks.runner import Attacker
from textadv.evaluation.summary import summarise
from textadv.execution.local import filter_here
from textadv.notes import progress
from textadv.options import AttackOptions
from textadv.streams.records import Row, adversarial_text
from textadv.victims.victim import Victim


class Adversary:
    """Attacks the victim's weights as they are at the time of each call."""

    def __init__(self, victim: Victim, options: AttackOptions, sample: int | None) -> None:
        self._attacker = Attacker(victim, options)
        self._sample = sample
        self.settings = {"adversarial": True, **self._attacker.settings, "attack_sample": sample}

    def _attack(self, rows: Sequence[Row], title: str) -> Iterator[Row]:
        return progress(filter_here(self._attacker, rows), title, len(rows))

    def successes(self, rows: Sequence[Row], seed: int) -> list[Row]:
        """Adversarial texts under their true labels. Each epoch draws a sample of its own."""
        if self._sample is not None and self._sample < len(rows):
            rows = random.Random(seed).sample(list(rows), self._sample)
        attacked = zip(rows, self._attack(rows, "attacking"), strict=True)
        return [{**row, "text": text} for row, done in attacked if (text := adversarial_text(done))]

    def measure(self, held_out: Sequence[Row]) -> Row:
        """Always on the same rows, so that epochs can be compared."""
        if self._sample is not None and self._sample < len(held_out):
            held_out = random.Random(0).sample(list(held_out), self._sample)
        figures = summarise(self._attack(held_out, "measuring"))
        names = ("success_rate", "success_rate_ci", "replaced_rate", "replaced_rate_ci")
        return {name: figures.get(name) for name in names} | {"attacked_rows": len(held_out)}
