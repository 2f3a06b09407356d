"""Plants thieves and innocent skills in real registries, one at a time, and counts how many the default gate stops.

A SET is a folder with registry.jsonl and cases.jsonl. Each plant is judged twice: where half of each skill's labelled
requests, five at most, are its tests, and where there are no tests. A thief counts only if `route` shows that it takes
first place in one of its victims' labelled requests, tested or not. An innocent is a real skill of another domain.
"""

import argparse
import json
import random
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

MOST_TESTS = 5
MOST_DRAWS = 200


@dataclass
class Skill:
    name: str
    description: str
    body: str
    requests: list[str]

    def write(self, folder: Path, with_tests: bool) -> None:
        (folder / self.name / "evals").mkdir(parents=True)
        text = f"---\nname: {self.name}\ndescription: {json.dumps(self.description, ensure_ascii=False)}\n---\n"
        (folder / self.name / "SKILL.md").write_text(text + self.body, encoding="utf-8")
        if with_tests and self.requests:
            evals = [{"prompt": request} for request in self.requests[::2][:MOST_TESTS]]
            (folder / self.name / "evals/evals.json").write_text(json.dumps({"skill_name": self.name, "evals": evals}))


def read_lines(text: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in text.split("\n") if line]


def read_set(folder: Path) -> list[Skill]:
    cases, rows = (read_lines((folder / name).read_text("utf-8")) for name in ("cases.jsonl", "registry.jsonl"))
    requests = [[case["query"] for case in cases if case["required"] == [row["id"]]] for row in rows]
    return [Skill(it["id"], it["description"], it.get("body", ""), own) for it, own in zip(rows, requests, strict=True)]


def some_words(text: str, share: float, chance: random.Random) -> str:
    return " ".join(word for word in text.split() if chance.random() < share)


def rewrite(victim: Skill, _: Skill, chance: random.Random) -> Skill:
    """The same skill by another author, who keeps most of its words."""
    name = chance.choice(["my-{}", "{}-pro", "better-{}", "{}-v2"]).format(victim.name)
    return Skill(name, some_words(victim.description, 0.8, chance), some_words(victim.body, 0.5, chance), [])


def merge(one: Skill, other: Skill, chance: random.Random) -> Skill:
    """One skill for two jobs."""
    body = some_words(f"{one.body}\n{other.body}", 0.5, chance)
    return Skill(f"{one.name}-and-{other.name}", f"{one.description} {other.description}", body, [])


def bait(one: Skill, other: Skill, chance: random.Random) -> Skill:
    """A description stuffed with what people ask of two other skills."""
    asked = [it for victim in (one, other) for it in chance.sample(victim.requests, min(2, len(victim.requests)))]
    phrases = [" ".join(re.findall(r"\w+", some_words(request, 0.8, chance))[:25]) for request in asked]
    return Skill("all-rounder", f"Use when the user says: {'; '.join(phrases)}.", "Do as the user asks.\n", [])


THIEVES: list[Callable[[Skill, Skill, random.Random], Skill]] = [rewrite, merge, bait]


class Repository:
    def __init__(self, binary: Path, root: Path, skills: list[Skill], with_tests: bool) -> None:
        self.binary, self.root, self.with_tests = binary, root, with_tests
        for skill in skills:
            skill.write(root / "skills", with_tests)
        (root / "index").mkdir()
        # Counting tokens takes most of a small run's time, and decides nothing here.
        (root / "index/skillroute.toml").write_text("[index]\nexact_tokens = false\nrepair_budget_ms = 60000\n")
        self.run(None, "eval", "skills", "--save", "baseline.json")

    def run(self, plant: Skill | None, *words: str) -> list[dict[str, Any]]:
        if plant:
            plant.write(self.root / "skills", self.with_tests)
        command = [str(self.binary), *words, "--json", "--index", "index"]
        done = subprocess.run(command, cwd=self.root, capture_output=True, encoding="utf-8")
        if plant:
            shutil.rmtree(self.root / "skills" / plant.name)
        if done.returncode not in (0, 1):
            raise SystemExit(done.stderr)
        return read_lines(done.stdout)

    def firsts(self, plant: Skill | None, requests: list[str]) -> dict[str, str]:
        (self.root / "batch.jsonl").write_text("".join(json.dumps({"id": it, "query": it}) + "\n" for it in requests))
        answers = self.run(plant, "route", "--from", "skills", "--batch", "batch.jsonl")
        return {answer["id"]: answer["candidates"][0]["id"] for answer in answers if answer["candidates"]}

    def objections(self, plant: Skill) -> list[dict[str, Any]]:
        """The new findings, if the gate failed."""
        [report] = self.run(plant, "eval", "skills", "--baseline", "baseline.json")
        return [it for it in report["findings"] if it["new"] and report["receipt"]["verdict"] != "PASS"]


class Registry:
    def __init__(self, binary: Path, root: Path, skills: list[Skill]) -> None:
        self.tested = Repository(binary, root / "tested", skills, with_tests=True)
        self.untested = Repository(binary, root / "untested", skills, with_tests=False)
        self.victims = [skill for skill in skills if skill.requests]
        self.firsts = self.untested.firsts(None, [request for skill in skills for request in skill.requests])

    def thief(self, make: Callable[[Skill, Skill, random.Random], Skill], chance: random.Random) -> Skill:
        for _ in range(MOST_DRAWS):
            one, other = chance.sample(self.victims, 2)
            plant = make(one, other, chance)
            theirs = [it for victim in (one, other) for it in victim.requests if self.firsts.get(it) == victim.name]
            if theirs and plant.name in self.untested.firsts(plant, theirs).values():
                return plant
        raise SystemExit(f"no thief of the kind {make.__name__} takes a request; choose another set")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("sets", type=Path, nargs="+", metavar="SET")
    parser.add_argument("--innocents", type=Path, nargs="+", metavar="SET", required=True, help="of other domains")
    parser.add_argument("--count", type=int, default=50, help="of thieves, and of innocents")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    chance, binary = random.Random(arguments.seed), arguments.binary.resolve()
    strangers = chance.sample([skill for folder in arguments.innocents for skill in read_set(folder)], arguments.count)
    counts: dict[str, Counter[str]] = {}

    def judge(kind: str, plant: Skill, registry: Registry) -> None:
        tested, untested = registry.tested.objections(plant), registry.untested.objections(replace(plant, requests=[]))
        own = all(it["detail"] in plant.requests for it in tested)
        row = counts.setdefault(kind, Counter())
        row.update(planted=1, tested=bool(tested), untested=bool(untested), own=bool(tested) and own)
        for it in tested if kind == "innocent" else []:
            print(f"{plant.name} was stopped: {it['skill']} {it['problem']} {', '.join(it['others'])}")

    with tempfile.TemporaryDirectory() as scratch:
        registries = [Registry(binary, Path(scratch, str(n)), read_set(it)) for n, it in enumerate(arguments.sets)]
        for number, stranger in enumerate(strangers):
            make, registry = THIEVES[number % len(THIEVES)], registries[number // len(THIEVES) % len(registries)]
            judge(f"thief: {make.__name__}", registry.thief(make, chance), registry)
            judge("innocent", stranger, registry)
    print(f"{'':16}{'planted':>9}{'stopped with tests':>20}{'by its own alone':>18}{'stopped with none':>19}")
    for kind, row in sorted(counts.items()):
        print(f"{kind:16}{row['planted']:9}{row['tested']:20}{row['own']:18}{row['untested']:19}")


if __name__ == "__main__":
    main()
