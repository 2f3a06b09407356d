"""Times the first route after one skill is added, edited or deleted, beside the same route on an untouched registry."""

import contextlib
import json
import shutil
import subprocess
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import inputs
from bench import Bench, report

INDEX = "edited"
ROUNDS = 7


@dataclass
class Registry:
    """A copy of a tree of skills, in which edits pile up as they do in use."""

    bench: Bench
    tree: Path
    # Only skills whose name is their own, since another could take over the id of one that is deleted.
    files: dict[str, Path]

    def last_route(self) -> dict[str, Any]:
        line: dict[str, Any] = json.loads((self.bench.work / INDEX / "ledger.jsonl").read_bytes().splitlines()[-1])
        return line

    def wait_for_rebuild(self) -> None:
        """A rebuild in the background names the index folder among its arguments."""
        folder = bytes(self.bench.work / INDEX) + b"/"
        while any(folder in arguments_of(process) for process in Path("/proc").glob("[0-9]*")):
            time.sleep(0.1)

    def change(self, how: str, query: str, number: int) -> str | None:
        """Changes whether some skill is offered for the query, and gives its id; or None if none will do."""
        subprocess.run(self.bench.route(INDEX, query), stdout=subprocess.DEVNULL, check=True)
        offered: list[str] = self.last_route()["candidates"]
        self.wait_for_rebuild()
        description = f"description: {json.dumps(query[:1000], ensure_ascii=False)}"
        if how == "adding":
            name = f"added-{number}"
            (self.tree / name).mkdir()
            (self.tree / name / "SKILL.md").write_text(f"---\nname: {name}\n{description}\n---\n{query}\n", "utf-8")
            return name
        if how == "editing":
            others = [name for name in self.files if name not in offered]
            name = others[number * 97 % len(others)]
            file = self.files.pop(name)
            edited = inputs.DESCRIPTION.sub(lambda _: description, file.read_text("utf-8", "replace"), count=1)
            file.write_text(f"{edited}\n{query}\n", "utf-8")
            return name
        # Others must be left to offer.
        if len(offered) < 3 or offered[1] not in self.files:
            return None
        shutil.rmtree(self.files.pop(offered[1]).parent)
        return offered[1]


def arguments_of(process: Path) -> bytes:
    with contextlib.suppress(OSError):
        return (process / "cmdline").read_bytes()
    return b""


def copy_of(bench: Bench, size: str) -> Registry:
    tree = bench.work / "edited-skills"
    bench.forget(tree.name)
    bench.forget(INDEX)
    shutil.copytree(bench.sources[size], tree, symlinks=True)
    bench.times([[bench.ours(INDEX, "build", tree)]])
    listed = bench.listed(INDEX)
    names = Counter(entry["name"] for entry in listed)
    return Registry(bench, tree, {entry["id"]: Path(entry["path"]) for entry in listed if names[entry["name"]] == 1})


def measure_edits(bench: Bench) -> None:
    for size in ("1,015", "11,785"):
        registry, queries = copy_of(bench, size), enumerate(bench.hits(size, 20 * ROUNDS))
        for how in ("adding", "editing", "deleting"):
            times, reflected = list[list[float]](), 0
            while len(times) < ROUNDS:
                number, query = next(queries)
                if (changed := registry.change(how, query, number)) is None:
                    continue
                # The usual route goes first, so that it never shares the machine with a rebuild.
                times.append(bench.times([[bench.route(size, query), bench.route(INDEX, query)]]))
                line = registry.last_route()
                reflected += line["outcome"] == "hit" and (changed in line["candidates"]) == (how != "deleting")
                registry.wait_for_rebuild()
            usual, first = (median(column) * 1e3 for column in zip(*times, strict=True))
            measured = f"{first:.1f} ms; usually {usual:.1f} ms; {reflected} of {ROUNDS} hits that reflect it"
            report(f"First route after {how} a skill, {size}", measured, first / usual, "<= 2", reflected == ROUNDS)
