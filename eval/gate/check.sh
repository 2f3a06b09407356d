#!/bin/sh
# Holds the fixtures' skills and tools against the baselines in this folder, by the change record beside each.
# Usage: eval/gate/check.sh BINARY [--refresh]
set -eu

case "$#:${2-}" in
1: | 2:--refresh) ;;
*) echo "usage: $0 BINARY [--refresh]" >&2; exit 2 ;;
esac
binary=$1
gate=$(dirname "$0")
fixtures=$gate/../../fixtures
# An empty index folder, so that no user's settings or learned pairs count.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

status=0
for kind in skill tool; do
    name=${kind}s
    echo "== $name"
    evaluate() {
        "$binary" eval "$fixtures/cases/$name.jsonl" --kind "$kind" --from "$fixtures/$name" --index "$scratch" "$@"
    }
    if [ "${2-}" = --refresh ]; then
        evaluate --save "$gate/$name.baseline.json" >/dev/null
    fi
    # After a refresh too: the records' absolute bounds hold whatever the baseline is.
    evaluate --baseline "$gate/$name.baseline.json" --change "$gate/$name.yaml" || status=1
done
exit $status
