#!/usr/bin/env bash
# Takes these examples through the gateline on PATH, in the new folder that is named.
set -euo pipefail

show() {
  printf '\n$ gateline'
  for word in "$@"; do
    if [[ $word == *' '* ]]; then printf ' "%s"' "$word"; else printf ' %s' "$word"; fi
  done
  printf '\n'
  gateline "$@"
}

gateline init "$1" >/dev/null
cp -Rp "$(dirname "$0")/." "$1"
cd "$1"
show run
show quarantine --limit 2
show sql "select transaction_id, method, vehicle_id, trip_id, stop_id from aligned_taps order by 1"
show reconcile --taps taps --from 2026-03-02 --to 2026-03-02
show audit
show status --html health.html
printf '\nThe health page is %s/health.html. docs/tutorial.md goes on from here.\n' "$PWD"
