#!/usr/bin/env bash
# Times `cuquirks compare` on 1,000 copies of a result, made to look like 125 nodes of 8 GPUs, and
# the page for three of them. The targets are 10 s and 500 MB, and 30 s. It needs GNU time, and a
# python3 with matplotlib.
#
#   speed.sh CUQUIRKS RESULT
set -euo pipefail
cuquirks=${1:?usage: speed.sh CUQUIRKS RESULT}
result=${2:?usage: speed.sh CUQUIRKS RESULT}
fleet=$(mktemp -d)
trap 'rm -r "$fleet"' EXIT

for ((i = 0; i < 1000; i++)); do
  sed -E -e '/^  "host_name":/d' \
    -e "s/^  \"device_index\": [0-9]+/  \"host_name\": \"node$((i / 8))\", \"device_index\": $((i % 8))/" \
    "$result" >"$fleet/$i.json"
done
echo "1,000 results of $(($(wc -c <"$result") / 1000)) KB"

measure() {
  env time -f "%e s, with %U s user and %S s system time; %M KB: $1" "${@:2}" >/dev/null
}
measure "table" "$cuquirks" compare "$fleet"
measure "--csv" "$cuquirks" compare "$fleet" --csv
measure "--json" "$cuquirks" compare "$fleet" --json
measure "the data for plots" "$cuquirks" plot-data "$fleet"
mkdir "$fleet/new" "$fleet/old"
for ((i = 0; i < 500; i++)); do
  ln "$fleet/$i.json" "$fleet/old"
  ln "$fleet/$i.json" "$fleet/new"
done
measure "--baseline, 500 against 500" "$cuquirks" compare --baseline "$fleet/old" "$fleet/new"
CUQUIRKS=$cuquirks measure "the page for 3 machines" \
  python3 "$(dirname "$0")/../../../scripts/plot.py" "$fleet"/[012].json --out "$fleet/page"
