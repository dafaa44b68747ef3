#!/usr/bin/env bash
# Hardens MODEL for one epoch, into DIR/model, and attacks it again.
# Prints the figures; `baseline` holds the paired change from the model before.
set -euo pipefail
[[ $# -ge 4 ]] || { echo "usage: $0 MODEL TRAINING_ROWS TEST_ROWS DIR [ATTACK_OPTION]..." >&2; exit 2; }
model=$1 training=$2 test=$3 dir=$4
shift 4

mkdir -p "$dir"
textadv attack -m "$model" "$test" "$@" -o "$dir/before.jsonl"
textadv train "$training" --from "$model" --adversarial --epochs 1 "$@" -o "$dir/model" > "$dir/epochs.jsonl"
textadv attack -m "$dir/model" "$test" "$@" -o "$dir/after.jsonl"
textadv stats "$dir/after.jsonl" --baseline "$dir/before.jsonl"
