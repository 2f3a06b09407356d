"""Runs and times skillroute and its peer, and prints a row of the table."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

Command = list[str | Path]


@dataclass
class Bench:
    router: Path
    peer: Path
    python: Path | None
    work: Path
    sources: dict[str, Path]
    queries: list[str]
    batch: Path

    def ours(self, index: str, *words: str | Path) -> Command:
        return [self.router, *words, "--index", self.work / index]

    def times(self, rounds: list[list[Command]], threads: int | None = None) -> list[float]:
        """The median seconds of each command. Rounds interleave them, so that noise hits all alike."""
        plan = self.work / "plan.json"
        plan.write_text(json.dumps(rounds, default=str))
        env = os.environ | ({"RAYON_NUM_THREADS": str(threads)} if threads else {})
        done = subprocess.run([self.peer, "time", plan], env=env, capture_output=True, check=True)
        return [median(column) for column in zip(*json.loads(done.stdout), strict=True)]

    def peak_mb(self, command: Command) -> float:
        timed: Command = ["/usr/bin/time", "-f", "%M", *command]
        done = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
        return int(done.stderr.split()[-1]) * 1024 / 1e6

    def forget(self, index: str) -> None:
        """Removes a folder of indexes with its settings, so that the next build is a first and a default one."""
        shutil.rmtree(self.work / index, ignore_errors=True)

    def build_both(self, size: str) -> list[float]:
        self.forget(size)
        self.forget(f"tantivy-{size}")
        tantivy: Command = [self.peer, "build", self.sources[size], self.work / f"tantivy-{size}"]
        return self.times([[self.ours(size, "build", self.sources[size]), tantivy]])

    def route(self, index: str, query: str, *flags: str) -> Command:
        return [*self.ours(index, "route", *flags), "--", query]

    def with_outcome(self, index: str, outcome: str, count: int, *flags: str) -> list[str]:
        """The first real queries whose route has this outcome."""
        start = f'{{"outcome":"{outcome}"'.encode()
        answers = (
            (query, subprocess.check_output(self.route(index, query, "--json", *flags))) for query in self.queries
        )
        return list(islice((query for query, answer in answers if answer.startswith(start)), count))

    def hits(self, index: str, count: int) -> list[str]:
        """Real queries that get a shortlist. A miss prints the whole registry, which is another job."""
        return self.with_outcome(index, "hit", count)

    def listed(self, index: str) -> list[dict[str, Any]]:
        return [json.loads(line) for line in subprocess.check_output(self.ours(index, "list", "--json")).splitlines()]


def report(work: str, measured: str, ratio: float | None = None, target: str = "", is_right: bool = True) -> None:
    """`target` is a comparison, such as "<= 0.5". No speed meets it with a wrong answer."""
    verdict = ""
    if ratio is not None and target:
        sign, bound = target.split()
        is_within = ratio <= float(bound) if sign == "<=" else ratio >= float(bound)
        verdict = "met" if is_within and is_right else "MISSED"
    print(f"| {work} | {measured} | {'' if ratio is None else f'{ratio:.2f}'} | {target} | {verdict} |", flush=True)
