"""Each word's nearest neighbours among word vectors, a block at a time: no all-pairs table."""

from collections.abc import Iterable, Iterator

import numpy as np

from textadv.notes import progress

_MOST = 50
_LEAST_COSINE = 0.5
_BLOCK = 256  # Words.


def nearest_neighbours(lines: Iterable[str]) -> Iterator[dict[str, object]]:
    """From lines of a word and its numbers, rows of a synonym file with the nearest first."""
    rows = (line.split() for line in lines if line.strip())
    by_word = {word: np.array(values, np.float32) for word, *values in rows}
    words, vectors = list(by_word), np.stack(list(by_word.values()))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9)
    starts = range(0, len(words), _BLOCK)
    for start in progress(starts, "finding neighbours", len(starts)):
        for index, cosines in enumerate(vectors[start : start + _BLOCK] @ vectors.T, start):
            cosines[index] = 0
            if len(near := np.flatnonzero(cosines >= _LEAST_COSINE)):
                nearest = near[np.argsort(-cosines[near], kind="stable")[:_MOST]]
                yield {"word": words[index], "synonyms": [words[other] for other in nearest]}
