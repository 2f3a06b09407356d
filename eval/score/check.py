#!/usr/bin/env python3
"""Holds the scorers to figures that can be worked out by hand. It needs no packages and no network."""

import argparse
import json
import math
import tempfile
from collections.abc import Iterable
from pathlib import Path

import glosses
import hints
import memory
import ranking
from sets import Row, Sample, listed_bytes, means, read_lines, stores

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
RESIZE, NONSENSE = "resize and crop these photos", "zzyzx"


def write_set(folder: Path, entries: list[Row], cases: list[Row]) -> Path:
    folder.mkdir()
    for name, rows in (("registry", entries), ("cases", cases)):
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(it) + "\n" for it in rows), encoding="utf-8")
    return folder


def expect(samples: Iterable[Sample], **expected: float) -> None:
    found = means(samples)
    assert all(math.isclose(found[it], expected[it]) for it in expected), f"expected {expected}, found {found}"


def first_with_a_word(lines: list[str], requests: list[str]) -> list[int]:
    return [next((n for n, line in enumerate(lines) if it.split()[-1] in line), 0) for it in requests]


def check_skills(binary: Path, root: Path) -> None:
    """One request is answered rightly, one by half, one wrongly and one not at all. Two need nothing."""
    entries = read_lines(FIXTURES / "namesakes/registry.jsonl")
    entries.append(
        {"id": "image-resize", "kind": "skill", "name": "image-resize", "description": "Resize and crop photos"}
    )
    right, other = entries[-1]["id"], entries[1]["id"]
    asked = [
        (RESIZE, [right]),
        (RESIZE, [right, other]),
        (RESIZE, [other]),
        (NONSENSE, [right]),
        (RESIZE, []),
        (NONSENSE, []),
    ]
    folder = write_set(root / "pm-skills", entries, [{"query": query, "required": ids} for query, ids in asked])
    sent = (3 * 100 * listed_bytes(entries[-1:]) / listed_bytes(entries) + 100) / 4
    expect(ranking.measure(binary, None, folder), first=50, five=37.5, shortlist=37.5, served=62.5, bytes=sent)
    prompts = [{"query": it} for it in (RESIZE, *[NONSENSE] * 4)]
    expect(hints.measure(binary, prompts, folder), named=100, right=50, wrong=25, length=1, quiet=50, alarm=20)
    assert "alarm" not in means(hints.measure(binary, prompts, folder.rename(folder := root / "for-programmers")))
    expect(glosses.measure(binary, first_with_a_word, folder), names=0, catalogue=50, full=50)


def check_memories(binary: Path, root: Path) -> None:
    """One question is asked of two stores, and only the first holds its answer."""
    [(entries, _)] = stores(FIXTURES / "memory-stores/ko-personal")
    cat = next(it for it in entries if it["id"] == "cat")
    question: Row = {"query": "우리 고양이 호두 이름", "required": ["cat"], "group": "ko"}
    cases = [question | {"retracted_by": {"cat": "home"}}, question | {"group": "other"}]
    folder = write_set(root / "stores", [*entries, cat | {"id": "dog", "body": "A grey dog", "group": "other"}], cases)
    expect(ranking.measure(binary, None, folder), first=50, five=50)
    prompts = [{"query": it} for it in (question["query"], *[NONSENSE] * 3)]
    expect(memory.measure(binary, prompts, folder), chosen=50, alarm=25, stale=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    with tempfile.TemporaryDirectory() as scratch:
        for check in (check_skills, check_memories):
            check(parser.parse_args().binary, Path(scratch))
    print("The scorers give the expected figures.")
