"""What each flag is called in `--help`, and what it says there."""

from typing import Any

import typer

from textadv.cli.model_help import MODEL_FLAGS, option
from textadv.options.recipes import RECIPES

FLAGS: dict[str, Any] = {
    "files": typer.Argument(metavar="[FILE]...", help="Inputs in order; none or - reads stdin."),
    "text": option("SENTENCE", "An input row; may be repeated."),
    "label": option("LABEL", "The true class of --text; once for all, or once for each."),
    "input_format": option(
        "FORMAT", "jsonl, json, csv, tsv, xlsx, parquet, lines, fasttext or label-first."
    ),
    "sheet": option("NAME", "The sheet of a workbook."),
    "delimiter": option("C", "What separates a table's cells."),
    "quote": option("C", "What encloses a table's cells."),
    "encoding": option("NAME", "The input's encoding, such as cp1252 or shift_jis."),
    "no_header": option(None, "A table's first row is data.", "--no-header"),
    "text_field": option("FIELD", "Column name, or number from 1; repeat to join several."),
    "label_field": option("FIELD", "Column name, or number from 1."),
    "before_field": option("FIELD", "Fixed half of a sentence pair, given before the text."),
    "after_field": option("FIELD", "Fixed half of a sentence pair, given after the text."),
    "label_map": option("OLD=NEW,...", "Rename the input's labels; an empty NEW means no label."),
    "shard": option("I/N", "Take every Nth row from row I, counted from 0."),
    "sample": option("N", "Take N rows at random."),
    "limit": option("N", "Take the first N rows."),
    "seed": option("N", "Seed of everything random."),
    "tag": option("KEY=VALUE", "Add to each row's tags; may be repeated."),
    "output": option("PATH", "Write here, not to standard output.", "-o", "--output"),
    "resume": option(None, "Go on from where an interrupted run with -o stopped.", "--resume"),
    "max_errors": option("N", "Exit 0 with up to N error rows."),
    **MODEL_FLAGS,
    "AttackOptions.method": option(
        "NAME",
        "geometry (default), steepest, exact, hard-label, random, a baseline's, or FILE.py:NAME.",
    ),
    "recipe": option("NAME", f"A published attack: {', '.join(RECIPES)}."),
    "edits": option(
        "KIND,...",
        "synonyms (default), typos, lookalikes, spacing, case, masked, inserts, names, "
        "noise, or FILE.py:NAME.",
    ),
    "language": option("CODE", "The text's language, such as de or zh."),
    "check": option("NAME", "stop-words, part-of-speech or FILE.py:NAME; may be repeated."),
    "synonyms": option("SOURCE", "natural (default), wordnet, counter-fitted, or a JSONL file."),
    "max_candidates": option(
        "N", "Take at most N words for one word from a list or a masked model."
    ),
    "min_similarity": option(
        "P", "Count only texts whose embedding has this cosine with the original's."
    ),
    "measure": option("NAME,...", "Also give similarity, perplexity or both."),
    "min_validity": option("P", "Count only texts that the judge rates at least P; 0 is off."),
    "max_edits": option("N", "Make at most N edits; 50 by default."),
    "max_rate": option("F", "Edit at most this fraction of the words, rounded down."),
    "max_queries": option("N", "Score at most N texts a row."),
    "max_nodes": option("N", "exact: look at no more than N nodes or states a row."),
    "min_confidence": option("P", "Go on until the wrong class is this probable."),
    "target": option("LABEL", "Count only a flip to this class."),
    "protect": option("WORD,...", "Never edit these words, in any case."),
    "flip": option("LABEL", "Multi-label: count only a change of this label."),
    "guide": option("MODEL", "A local model that guides the search on a label-only victim."),
    "rank_once": option(None, "geometry: rank the words once, not at each edit.", "--rank-once"),
    "fluency": option("MASKED_LM", "Drop edits that this masked model finds out of place."),
    "evade": option("FILE", "Count only flips that this saved detector does not flag."),
    "effort": option("NAME", "quick, standard or thorough: how many rows and queries."),
    "require": option("METRIC>=VALUE", "Exit 3 unless this holds in the worst case."),
    "baseline": option("DIR", "Compare with the audit in this folder, row by row."),
    "copies": option("N", "Edited copies of each plain row; 1 by default."),
    "AugmentOptions.edits": option("KIND,...", "As for attack; by default those of an audit."),
    "AugmentOptions.min_validity": option(
        "P", "What the judge must give an attack, or a copy's new word; 0.5 by default."
    ),
    "DetectOptions.method": option(
        "NAME", "combined (default), spelling, fgws, occlusion or confidence."
    ),
    "freq": option("TABLE", "Word counts from freq-table."),
    "calibrate": option("CLEAN_FILE", "Set the threshold on this clean text."),
    "fpr": option("F", "Wanted false-positive rate; 0.1 by default."),
    "save": option("FILE", "Save the calibrated detector."),
    "detector": option("FILE", "Use a saved detector."),
    "arch": option("NAME", "cnn, lstm, or a Hugging Face folder or hub id to fine-tune."),
    "from_model": option("MODEL", "Go on training this model.", "--from"),
    "vectors": option("GLOVE", "Word vectors as GloVe text, plain or gzipped."),
    "valid": option("FILE", "Held-out rows; by default a part of the input."),
    "epochs": option("N", "Passes over the rows."),
    "lr": option("F", "Learning rate."),
    "max_length": option("N", "Tokens that the model reads; 600 by default."),
    "vocab_size": option("N", "Most frequent words to keep; 60000 by default."),
    "adversarial": option(None, "Harden the model against the edits.", "--adversarial"),
    "scheme": option("NAME", "How to harden: swaps (default), or attack, as in the paper."),
    "certified": option(None, "Train a CNN so that its answers can be proved.", "--certified"),
    "attack_sample": option("N", "Edit only N training rows an epoch."),
}
