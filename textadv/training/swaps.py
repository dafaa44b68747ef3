"""Adversarial training on the worst of sampled swaps, drawn afresh at every step."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from textadv.language.document import Document
from textadv.language.pool import Indices, Pool
from textadv.training.fitting import Example, Objective


class Choices(NamedTuple):
    """A text's edits, from left to right, without the weight of a pool."""

    document: Document
    spans: Indices  # With the a or an.
    new: list[str]
    sites: Indices  # Where each site's edits begin, and where the last end.

    @staticmethod
    def of(pool: Pool, ids: Indices) -> "Choices":
        text, spans, new = pool.document.text, [], []
        for edit in pool.edits(ids.tolist()):
            article = edit.agreement or edit._replace(end=edit.start, new="")
            spans.append((article.start, edit.end))
            new.append(article.new + text[article.end : edit.start] + edit.new)
        is_first = np.diff(pool.starts[ids], prepend=-1) != 0
        sites = np.append(np.flatnonzero(is_first), len(ids))
        return Choices(pool.document.with_text(text), np.array(spans, np.intp), new, sites)

    def drawn(self, share: float, generator: np.random.Generator) -> Indices:
        """One edit at about this share of the sites."""
        edits = generator.integers(self.sites[:-1], self.sites[1:])
        return edits[generator.random(len(edits)) < share]

    def edited(self, edits: Indices) -> Document:
        """Of two that overlap, the first is made."""
        text, cursor, pieces = self.document.text, 0, []
        for edit, (start, end) in zip(edits.tolist(), self.spans[edits].tolist(), strict=True):
            if start >= cursor:
                pieces += [text[cursor:start], self.new[edit]]
                cursor = end
        return self.document.with_text("".join([*pieces, text[cursor:]]))


class WorstSwaps(Objective):
    samples = 4
    share = 0.7
    pairing = 0.0
    rounds = 1

    def variants(self, pool: Pool, ids: Indices) -> Choices | None:
        return Choices.of(pool, ids) if len(ids) else None

    def loss(self, part: Sequence[Example], done: float) -> Tensor:
        edited = [example for example in part if example.variants]
        worst = self._worst(edited) if edited else []
        is_edited = torch.tensor([bool(example.variants) for example in part])
        _, logits = self.victim.forward([*(example.encoded for example in part), *worst])
        clean, golds = logits[: len(part)], self.golds(part)
        attacked = clean.clone()
        attacked[is_edited] = logits[len(part) :]
        loss = (cross_entropy(clean, golds) + cross_entropy(attacked, golds)) / 2
        return loss + self.pairing * (attacked - clean).var(1, correction=0).mean()

    def _worst(self, examples: Sequence[Example]) -> list[object]:
        generator = np.random.default_rng(int(torch.randint(2**31, ())))
        choices: list[Choices] = [example.variants for example in examples]
        golds = self.golds(examples).repeat_interleave(self.samples)
        drawn = [
            c.edited(c.drawn(self.share, generator)) for c in choices for _ in range(self.samples)
        ]
        texts = self.victim.encode(drawn)
        if self.samples == 1:
            return texts
        self.victim.network.eval()
        with torch.no_grad():
            _, logits = self.victim.forward(texts)
        self.victim.network.train()
        margins = logits.gather(1, golds[:, None])[:, 0] - logits.scatter(
            1, golds[:, None], -torch.inf
        ).amax(1)
        best = margins.view(len(examples), -1).argmin(1).tolist()
        return [texts[n * self.samples + index] for n, index in zip(itertools.count(), best)]
