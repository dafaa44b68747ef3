"""Published attacks, as options. docs/recipes.md lists where each departs from its paper."""

from typing import Any

_STOP_WORDS, _AND_PART = ("stop-words",), ("stop-words", "part-of-speech")

RECIPES: dict[str, dict[str, Any]] = {
    # Meng and Wattenhofer 2020.
    "paper": {"method": "geometry", "synonyms": "wordnet"},
    # Ren et al. 2019.
    "pwws": {
        "method": "pwws-afresh",
        "edits": "synonyms,names",
        "synonyms": "wordnet",
        "check": _STOP_WORDS,
    },
    # Jin et al. 2020.
    "textfooler": {
        "method": "by-deleting",
        "synonyms": "counter-fitted",
        "max_candidates": 50,
        "check": _AND_PART,
        "min_similarity": 0.7,
    },
    # Li et al. 2020.
    "bert-attack": {
        "method": "by-blanking",
        "edits": "bert-attack",
        "check": _STOP_WORDS,
        "max_rate": 0.4,
        "min_similarity": 0.2,
    },
    # Garg and Ramakrishnan 2020.
    "bae": {"method": "by-deleting", "edits": "bae", "check": _AND_PART, "min_similarity": 0.8},
    # Gao et al. 2018.
    "deepwordbug": {
        "method": "by-blanking",
        "edits": "deepwordbug",
        "check": _STOP_WORDS,
        "max_edits": 30,
    },
    # Li et al. 2019.
    "textbugger": {
        "method": "by-deleting",
        "edits": "synonyms,textbugger",
        "synonyms": "counter-fitted",
        "max_candidates": 5,
        "check": _STOP_WORDS,
        "min_similarity": 0.8,
    },
    # Abad Rocamora et al. 2024.
    "charmer": {"method": "charmer", "edits": "charmer", "max_edits": 10},
}
