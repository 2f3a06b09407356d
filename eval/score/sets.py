"""Labelled sets, a router that is built on one, and the table of figures that every scorer prints."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

Row = dict[str, Any]
Figures = dict[str, float]
# A figure's name and one of the values that it is the mean of.
Sample = tuple[str, float]


def parse_lines(text: str) -> list[Row]:
    return [json.loads(line) for line in text.split("\n") if line.strip()]


def read_lines(file: Path) -> list[Row]:
    if not file.is_file():
        sys.exit(f"{file} is missing. eval/data/make.py makes the sets.")
    return parse_lines(file.read_text(encoding="utf-8"))


def stores(folder: Path) -> list[tuple[list[Row], list[Row]]]:
    """Entries, with the cases that are asked of them. A case with a `group` sees only that group's entries."""
    entries, by_group = read_lines(folder / "registry.jsonl"), defaultdict(list)
    for case in read_lines(folder / "cases.jsonl"):
        by_group[case.get("group")].append(case)
    return [([it for it in entries if group in (None, it.get("group"))], its) for group, its in by_group.items()]


def real_prompts(data: Path) -> list[Row]:
    if not (files := sorted(data.glob("bench/talk/*.jsonl"))):
        sys.exit(f"{data / 'bench/talk'} holds no prompts. eval/data/make.py makes them; --data names another folder.")
    return [row for file in files for row in read_lines(file)]


def listed_bytes(entries: Iterable[Row]) -> int:
    """Those of a plain list of names and descriptions."""
    return sum(len(f"- {it.get('name', it['id'])}: {it.get('description', '')}\n".encode()) for it in entries)


def share_found(case: Row, ids: Iterable[str]) -> float:
    needed = set(case["required"])
    return 100 * len(needed.intersection(ids)) / len(needed)


@dataclass
class Router:
    """Runs in a home of its own, so that nobody's settings or history change a figure.

    The index is in its default place there, because the catalogue would name any other and grow by that path.
    """

    binary: Path
    home: Path

    def run(self, *words: str) -> str:
        done = subprocess.run([self.binary, *words], cwd=self.home, env={"HOME": str(self.home)}, capture_output=True)
        if done.returncode:
            sys.exit(f"skillroute {words[0]} failed: {done.stderr.decode()}")
        return done.stdout.decode()

    def with_lines(self, rows: Iterable[Row], *words: str) -> str:
        file = self.home / f"{words[0]}.jsonl"
        file.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        return self.run(*words, file.name)

    def answers(self, requests: list[Row], *words: str) -> list[Row]:
        batch = ({"id": str(number), "query": it["query"]} for number, it in enumerate(requests))
        return parse_lines(self.with_lines(batch, *words, "--batch"))

    def offers(self, requests: list[Row], *flags: str) -> list[list[str]]:
        """The shortlist or hint for each request, which is empty on a miss. Only what the agent reads counts."""
        answers = self.answers(requests, "route", *flags)
        return [[it for it in ranked(one) if it in one["text"]] if one["outcome"] == "hit" else [] for one in answers]


def ranked(answer: Row) -> list[str]:
    return [it["id"] for it in answer["candidates"]]


@contextmanager
def built(binary: Path, entries: list[Row]) -> Iterator[Router]:
    if not binary.is_file():
        sys.exit(f"{binary} is missing. `cargo build --release` makes target/release/skillroute.")
    with tempfile.TemporaryDirectory() as home:
        router = Router(binary.resolve(), Path(home))
        router.with_lines(entries, "build")
        yield router


def new_parser(description: str, with_talk: bool = False) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path, help="a build of skillroute")
    parser.add_argument("sets", type=Path, nargs="+", help="folders that hold registry.jsonl and cases.jsonl")
    if with_talk:
        data = Path(__file__).resolve().parents[2] / "target/data"
        parser.add_argument("--data", type=Path, default=data, help="where the real prompts are (default: target/data)")
    return parser


def means(samples: Iterable[Sample]) -> Figures:
    values = defaultdict(list)
    for figure, value in samples:
        values[figure].append(value)
    return {figure: mean(its) for figure, its in values.items()}


def report(sets: list[Path], columns: str, measure: Callable[[Path], Iterable[Sample]]) -> Figures:
    """Prints a line for each set and one for their mean, which it returns. Every set weighs the same."""

    def show(label: str, figures: Figures) -> Figures:
        cells = (f"{figures[it]:.1f}" if it in figures else "-" for it in columns.split())
        print(label.ljust(24), *(it.rjust(9) for it in cells), flush=True)
        return figures

    print("set".ljust(24), *(it.rjust(9) for it in columns.split()))
    rows = [show(folder.name, means(measure(folder))) for folder in sets]
    return show("mean", means(sample for row in rows for sample in row.items()))
