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
# Answers hold paths, so the fixtures go to a folder whose name has the same length in every checkout.
scratch=$(mktemp -d /tmp/gate.XXXXXX)
trap 'rm -rf "$scratch"' EXIT
fixtures=$scratch/fixtures
cp -R "$gate/../../fixtures" "$fixtures"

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
    evaluate --baseline "$gate/$name.baseline.json" --change "$gate/$name.yaml" --receipt "$scratch/receipt" || status=1
done
exit $status
