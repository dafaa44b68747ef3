#!/usr/bin/env bash
# Trains a scikit-learn filter on the first 5,000 rows, audits it, retrains it, and audits it again.
set -euo pipefail
[[ $# -eq 3 ]] || { echo "usage: $0 TRAINING_ROWS.jsonl[.gz] TEST_ROWS DIR" >&2; exit 2; }
training=$1 test=$2 dir=$3 fit=$(dirname "$0")/fit_filter.py

mkdir -p "$dir"
gzip -dcf "$training" | sed -n 1,5000p > "$dir/train.jsonl"
python "$fit" "$dir/filter.skops" "$dir/train.jsonl"
textadv audit -m "$dir/filter.skops" "$test" --effort thorough -o "$dir/before"
textadv augment "$dir/train.jsonl" --edits synonyms --copies 10 -o "$dir/more.jsonl"
python "$fit" "$dir/retrained.skops" "$dir/train.jsonl" "$dir/more.jsonl"
textadv audit -m "$dir/retrained.skops" "$test" --effort thorough --baseline "$dir/before" -o "$dir/after"
