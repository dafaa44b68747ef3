#!/usr/bin/env bash
# Audits a Hugging Face model, fine-tunes it on attacks on 1,500 training rows, and audits it again.
set -euo pipefail
[[ $# -eq 4 ]] || { echo "usage: $0 MODEL TRAINING_ROWS TEST_ROWS DIR" >&2; exit 2; }
model=$1 training=$2 test=$3 dir=$4

textadv audit -m "$model" "$test" -o "$dir/before"
textadv predict -m "$model" "$training" --sample 1500 -o "$dir/sample.jsonl"
textadv attack -m "$model" "$dir/sample.jsonl" --method steepest --edits typos,lookalikes,spacing --max-edits 3 \
  | textadv augment -o "$dir/more.jsonl"
textadv train "$dir/more.jsonl" "$dir/sample.jsonl" --from "$model" --epochs 1 -o "$dir/retrained"
textadv audit -m "$dir/retrained" "$test" --baseline "$dir/before" -o "$dir/after"
