#!/usr/bin/env python3
"""Measures what `learn` does to the entries that were never used.

A seeded share of the entries gets its past requests learned, and the rest get none. Separate cases then score both
sides, before and after. SET is a folder with registry.jsonl, usage.jsonl and cases.jsonl.
"""

import argparse
import json
import random
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Row = dict[str, Any]


def read_rows(text: str) -> list[Row]:
    return [json.loads(line) for line in text.split("\n") if line]


@dataclass
class Router:
    binary: Path
    folder: Path

    def run(self, *words: str, rows: list[Row] | None = None) -> list[Row]:
        """Runs a command that prints JSON lines. `rows` go into a file, whose path is the last argument."""
        if rows is not None:
            file = self.folder / "rows.jsonl"
            file.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
            words = (*words, str(file))
        command = [str(self.binary), "--index", str(self.folder / "index"), *words]
        return read_rows(subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout)

    def score(self, kind: str, cases: list[Row]) -> dict[str, list[bool]]:
        """For each figure, whether each case got all that it needs."""
        queries = [{"id": str(number), "query": case["query"]} for number, case in enumerate(cases)]
        ranked = self.run("search", "--kind", kind, "--top", "5", "--batch", rows=queries)
        routed = self.run("route", "--kind", kind, "--batch", rows=queries)

        def holds(case: Row, answer: Row) -> bool:
            return set(case["required"]) <= {candidate["id"] for candidate in answer["candidates"]}

        pairs = list(zip(cases, routed, strict=True))
        return {
            "r@5": [holds(case, answer) for case, answer in zip(cases, ranked, strict=True)],
            "shortlist": [holds(case, answer) for case, answer in pairs],
            "reached": [answer["outcome"] != "hit" or holds(case, answer) for case, answer in pairs],
        }


def percent(outcomes: list[bool], places: list[int]) -> str:
    return f"{100 * sum(outcomes[at] for at in places) / len(places):.1f}" if places else "-"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("set", type=Path)
    parser.add_argument("--model")
    args = parser.parse_args()
    entries, usage, cases = (
        read_rows((args.set / f"{name}.jsonl").read_text(encoding="utf-8")) for name in ("registry", "usage", "cases")
    )
    cases = [case for case in cases if case["required"]]
    kind, ids = entries[0]["kind"], [entry["id"] for entry in entries]
    random.Random(1).shuffle(ids)

    with tempfile.TemporaryDirectory() as scratch:
        router = Router(args.binary.resolve(), Path(scratch))
        router.run(
            "build", "--json", str(args.set / "registry.jsonl"), *(["--model", args.model] if args.model else [])
        )
        before = router.score(kind, cases)
        print("| Entries with history | Verdict | Cases for | n |", " | ".join(before), "|")
        for share in (0.2, 0.5, 0.8):
            lessons = [case for case in usage if set(case["required"]) <= set(ids[: round(share * len(ids))])]
            used = {entry for case in lessons for entry in case["required"]}
            router.run("learn", "--reset", "--json")
            verdict = router.run("learn", "--json", "--cases", rows=lessons)[0]["verdict"]
            after = router.score(kind, cases)
            for side, is_used in (("used", True), ("never used", False)):
                places = [at for at, case in enumerate(cases) if (set(case["required"]) <= used) == is_used]
                figures = (f"{percent(before[name], places)} → {percent(after[name], places)}" for name in before)
                print(f"| {len(used)} of {len(ids)} | {verdict} | {side} | {len(places)} |", " | ".join(figures), "|")


if __name__ == "__main__":
    main()
