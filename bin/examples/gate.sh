#!/usr/bin/env bash
# A CI gate: exits 3 unless MODEL withstands the attack on this share of the first N rows.
# A crash upstream leaves a short but valid stream; pipefail and the row count both catch that.
set -euo pipefail
[[ $# -ge 4 ]] || { echo "usage: $0 MODEL ROWS N LEAST_ROBUST_ACCURACY [ATTACK_OPTION]..." >&2; exit 2; }

textadv attack -m "$1" "$2" --limit "$3" --method steepest --max-rate 0.1 "${@:5}" \
  | textadv stats --require "rows>=$3" --require "robust_accuracy>=$4"
