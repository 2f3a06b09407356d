#!/bin/sh
# Runs the manual's CI recipe, as it is printed there, on a repository of the fixtures' skills.
# Usage: eval/gate/recipe.sh BINARY
set -eu

root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/bin" "$scratch/repository"
cp "${1:?usage: $0 BINARY}" "$scratch/bin/skillroute"
awk '/^### In CI/ { found = 1 } found && /^```/ { if (inside++) exit; next } inside' "$root/docs/measuring.md" >"$scratch/recipe"
cd "$scratch/repository"
cp -R "$root/fixtures/skills" skills

isolated() { env -i PATH="$scratch/bin:$PATH" HOME="$scratch" TMPDIR="$scratch" "$@"; }
add_skill() {
    mkdir -p "skills/$1/evals"
    printf -- '---\nname: %s\ndescription: %s\n---\nSteps.\n' "$1" "$2" >"skills/$1/SKILL.md"
    [ $# -lt 3 ] || printf '{"skill_name": "%s", "evals": [{"prompt": "%s"}]}' "$1" "$3" >"skills/$1/evals/evals.json"
}
expect() {
    rm -f comment.md
    isolated sh -e "$scratch/recipe" >/dev/null && status=0 || status=$?
    cat comment.md
    [ "$status" = "$1" ] && grep -q "$2" comment.md || { echo "expected exit code $1 and '$2', got $status" >&2; exit 1; }
}

add_skill kiln "Fire pottery in an electric kiln" "glaze and fire my pottery"
add_skill misc "Useful things."
isolated git init -q
isolated git add skills
isolated git -c user.name=CI -c user.email=ci@example.invalid commit -qm "Add skills"
isolated git update-ref refs/remotes/origin/main HEAD

add_skill beehive "Inspect hives and harvest honey" "is the honey ready to harvest?"
expect 0 PASS
add_skill glaze "Glaze and fire pottery"
expect 1 'steals, from ` kiln `'
