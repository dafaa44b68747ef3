#!/usr/bin/env bash
# Do attacks on one model also fool another? Prints the figures; see transfer_rate.
set -euo pipefail
[[ $# -ge 3 ]] || { echo "usage: $0 ATTACKED_MODEL OTHER_MODEL ROWS [ATTACK_OPTION]..." >&2; exit 2; }

textadv attack -m "$1" "$3" "${@:4}" | textadv predict -m "$2" | textadv stats
