#!/usr/bin/env bash
# Audits a Hugging Face model, fine-tunes it on misspelt copies of 4,000 rows, and audits it again.
set -euo pipefail
[[ $# -eq 4 ]] || { echo "usage: $0 MODEL TRAINING_ROWS TEST_ROWS DIR" >&2; exit 2; }
model=$1 training=$2 test=$3 dir=$4

textadv audit -m "$model" "$test" -o "$dir/before"
textadv augment "$training" --sample 4000 --edits typos,lookalikes,spacing --copies 3 -o "$dir/more.jsonl"
textadv train "$dir/more.jsonl" --from "$model" --epochs 1 --batch-size 32 -o "$dir/retrained"
textadv audit -m "$dir/retrained" "$test" --baseline "$dir/before" -o "$dir/after"
