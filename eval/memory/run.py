#!/usr/bin/env python3
"""Takes LoCoMo's stores through shadow, with each published answer as the agent's reply and no label given.

It prints how often the memories that `memory observe` names are labelled ones, and what `memory promote` then says of
each store with default settings. One store is shown in full, and tried again with broken selectors. It exits with 1
unless that store is promoted and every broken selector is refused.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Row = dict[str, Any]

BROKEN = {
    "one that sends a single memory": "[memory]\nmax_candidates = 1\n",
    "one that is never sure": "[hint]\nmin_confidence = 1.0\n",
    "one that sends all that matches": "[memory]\nmax_candidates = 999\nkeep_ratio = 0.0\nmax_share = 1.0\n",
}


@dataclass
class Store:
    binary: Path
    folder: Path

    def run(self, *words: str, stdin: str = "", may_refuse: bool = False) -> subprocess.CompletedProcess[str]:
        command = [str(self.binary), "--index", "index", *words]
        env = {"HOME": str(self.folder)}
        done = subprocess.run(
            command, cwd=self.folder, env=env, input=stdin, capture_output=True, text=True, check=False
        )
        if done.returncode > may_refuse:
            sys.exit(f"{' '.join(words[:2])}: exit {done.returncode}: {done.stderr}")
        return done

    def converse(self, cases: list[Row]) -> list[list[str]]:
        """The memories that each reply drew on. Each question is its own conversation, and gains by no other hint."""
        used = []
        for number, case in enumerate(cases):
            chat = f"--conversation={number}"
            self.run("route", "--kind", "memory", "--hint", chat, "--", case["query"])
            used.append(self.run("memory", "observe", chat, stdin=str(case["answer"])).stdout.splitlines())
        return used

    def is_promoted(self) -> bool:
        return self.run("memory", "promote", may_refuse=True).returncode == 0


@contextmanager
def built(binary: Path, memories: list[Row], settings: str = "") -> Iterator[Store]:
    with tempfile.TemporaryDirectory() as scratch:
        store = Store(binary, Path(scratch))
        (store.folder / "index").mkdir()
        (store.folder / "index/skillroute.toml").write_text(settings)
        (store.folder / "memories.jsonl").write_text("".join(json.dumps(memory) + "\n" for memory in memories))
        store.run("build", "--memory", "memories.jsonl")
        yield store


def rows(file: Path, group: str | None = None) -> list[Row]:
    return [row for row in map(json.loads, file.read_text().splitlines()) if group in (None, row["group"])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=lambda path: Path(path).resolve())
    parser.add_argument("set", type=Path, help="such as target/data/bench/sets/memory/locomo-facts")
    parser.add_argument("--stores", type=int, help="only the first so many")
    parser.add_argument("--agreement", action="store_true", help="demand no promotion, and try no broken selector")
    args = parser.parse_args()
    registry, questions = args.set / "registry.jsonl", args.set / "cases.jsonl"
    groups = list(dict.fromkeys(case["group"] for case in rows(questions)))[: args.stores]
    replies = telling = named = agreed = 0
    promoted = []
    for group in groups:
        cases = rows(questions, group)
        with built(args.binary, rows(registry, group)) as store:
            for case, used in zip(cases, store.converse(cases), strict=True):
                replies, telling, named = replies + 1, telling + bool(used), named + len(used)
                agreed += len(set(used) & set(case["required"]))
            if group == groups[0]:
                print(f"$ skillroute memory status    # {group}\n{store.run('memory', 'status').stdout}")
            promoted.append(store.is_promoted())
            status = json.loads(store.run("memory", "status", "--json").stdout)
            print(f"{group}: {status['mode']}, {status['observed']}", *status["lacking"], sep="; ")
    print(f"\n{telling} of {replies} replies named a memory. {agreed} of the {named} named were labelled as needed.")
    if args.agreement:
        return
    is_sound = promoted[0]
    for name, settings in BROKEN.items():
        with built(args.binary, rows(registry, groups[0]), settings) as store:
            store.converse(rows(questions, groups[0]))
            answer = store.run("memory", "promote", may_refuse=True)
            print(f"\n$ skillroute memory promote    # {name}\n{answer.stdout}{answer.stderr}", end="")
            is_sound &= answer.returncode == 1
    sys.exit(0 if is_sound else 1)


if __name__ == "__main__":
    main()
