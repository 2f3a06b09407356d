#!/usr/bin/env python3
"""Asks a model which skill each labelled request needs, with every description and with skillroute's catalogue.

    python3 eval/choice/run.py --url http://localhost:8080/v1 --model NAME --set SKILLS CASES.jsonl

It works with any endpoint that speaks OpenAI's Chat Completions, and sends OPENAI_API_KEY if that is set.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import random
import re
import subprocess
import sys
import tempfile
import urllib.error
import urllib.request
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import mean, stdev

CONDITIONS = ("descriptions", "names", "catalogue", "hints")
TITLES = ("Every description", "Names alone", "The catalogue", "The catalogue and hints")
QUESTION = "Which one skill fits this request? Answer with its exact name and nothing else, or with: none"
Z_95 = 1.96


@dataclass(frozen=True)
class Case:
    query: str
    required: list[str]


@dataclass(frozen=True)
class Choice:
    condition: str
    query: str
    required: list[str]
    reply: str
    chosen: str | None

    @property
    def is_right(self) -> bool:
        return self.chosen in self.required if self.required else self.chosen is None


class Model:
    def __init__(self, options: argparse.Namespace) -> None:
        self.url = options.url.rstrip("/") + "/chat/completions"
        self.fields = {"model": options.model, "temperature": 0, "max_tokens": 24} | json.loads(options.fields)
        # A request without a hint is the same as under the catalogue alone, and is not paid for twice.
        self.replies: dict[tuple[str, str], str] = {}

    def reply(self, system: str, user: str) -> str:
        if (system, user) not in self.replies:
            self.replies[system, user] = self.post(system, user)
        return self.replies[system, user]

    def post(self, system: str, user: str) -> str:
        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        body = {name: value for name, value in self.fields.items() if value is not None} | {"messages": messages}
        request = urllib.request.Request(self.url, json.dumps(body).encode(), {"Content-Type": "application/json"})
        if key := os.environ.get("OPENAI_API_KEY"):
            request.add_unredirected_header("Authorization", f"Bearer {key}")
        try:
            with urllib.request.urlopen(request, timeout=1_200) as response:
                return str(json.load(response)["choices"][0]["message"]["content"] or "")
        except urllib.error.HTTPError as error:
            said = error.read().decode(errors="replace")[:300]
            sys.exit(f"{self.url} answered {error.code}: {said.replace(key, '...') if key else said}")
        except (OSError, ValueError, LookupError) as error:
            sys.exit(f"{self.url} gave no chat completion ({error}); check --url")


class Registry:
    """One set of skills, in an index folder of its own."""

    def __init__(self, router: str, source: str, folder: str) -> None:
        self.router, self.folder = router, folder
        self.run("build", source)
        self.ids = [json.loads(line)["id"] for line in self.run("list", "--json").split("\n") if line]
        lean = Path(folder, "names.toml")
        lean.write_text("[catalogue]\ngloss_chars = 0\n", encoding="utf-8")
        catalogue = self.run("route", "--startup")
        names = self.run("route", "--startup", "--config", str(lean))
        self.listings = dict(zip(CONDITIONS, (self.run("list"), names, catalogue, catalogue), strict=True))

    def run(self, *words: str) -> str:
        command = [self.router, "--index", self.folder, *words]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
        if done.returncode:
            sys.exit(done.stderr.strip())
        return done.stdout

    def named_in(self, reply: str) -> str | None:
        """The first id that the reply spells out, and the longer of two that begin together."""
        ids = "|".join(map(re.escape, sorted(self.ids, key=len, reverse=True)))
        found = re.search(rf"(?<![\w-])(?:{ids})(?![\w-])", reply, re.IGNORECASE | re.ASCII)
        return next(it for it in self.ids if it.lower() == found[0].lower()) if found else None


def read_cases(file: str, most: int | None, seed: int) -> list[Case]:
    try:
        rows = [json.loads(line) for line in Path(file).read_text(encoding="utf-8-sig").split("\n") if line.strip()]
        cases = [Case(row["query"], list(row.get("required", []))) for row in rows]
    except (OSError, ValueError, LookupError, TypeError) as error:
        sys.exit(f'{file}: {error!r}; each line must be like {{"query": "...", "required": ["id"]}}')
    return random.Random(seed).sample(cases, most) if most and most < len(cases) else cases


def choose(model: Model, registry: Registry, cases: list[Case], condition: str) -> list[Choice]:
    choices = []
    for case in cases:
        hint = registry.run("route", "--hint", "--", case.query) if condition == "hints" else ""
        user = "\n\n".join(part for part in (f"Request: {case.query}", hint.strip(), QUESTION) if part)
        reply = model.reply(f"You choose a skill for each request.\n\n{registry.listings[condition]}", user)
        choices.append(Choice(condition, case.query, case.required, reply, registry.named_in(reply)))
    return choices


def share(results: list[bool]) -> str:
    """With Wilson's interval."""
    if not (count := len(results)):
        return "-"
    right, spread = sum(results), Z_95**2
    centre, half = right + spread / 2, Z_95 * math.sqrt(right * (count - right) / count + spread / 4)
    low, high = (100 * (centre + sign * half) / (count + spread) for sign in (-1, 1))
    return f"{right} of {count}, {100 * right / count:.0f}% ({abs(low):.0f} to {high:.0f})"


def gain(results: list[bool], beside: list[bool]) -> str:
    """In points. The requests are the same, so the interval is that of paired differences."""
    differences = [100 * (one - other) for one, other in zip(results, beside, strict=True)]
    if len(differences) < 2 or results is beside:
        return "-"
    centre, half = mean(differences), Z_95 * stdev(differences) / math.sqrt(len(differences))
    return f"{centre:+.0f} ({centre - half:+.0f} to {centre + half:+.0f})"


def report(choices: list[Choice], listing_bytes: dict[str, int]) -> None:
    def results(condition: str, is_needy: bool) -> list[bool]:
        return [it.is_right for it in choices if it.condition == condition and bool(it.required) == is_needy]

    right = {condition: results(condition, True) for condition in CONDITIONS}
    print("| The model sees | Bytes | Right skill | Points beside every description | Rightly none |")
    print("|---|---|---|---|---|")
    for condition, title in zip(CONDITIONS, TITLES, strict=True):
        figures = share(right[condition]), gain(right[condition], right["descriptions"])
        size = f"{100 * listing_bytes[condition] / listing_bytes['descriptions']:.0f}%"
        print(f"| {title} | {size} | {' | '.join(figures)} | {share(results(condition, False))} |")
    print("\nBrackets hold 95% intervals. The model was asked to choose, outside any host.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--router", default="skillroute", help="the skillroute executable")
    parser.add_argument("--url", required=True, help="the API's base, which usually ends in /v1")
    parser.add_argument("--model", required=True)
    parser.add_argument("--set", nargs=2, action="append", required=True, metavar=("SKILLS", "CASES"), dest="sets")
    parser.add_argument("--sample", type=int, metavar="N", help="at most this many requests of each set")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--fields", default="{}", metavar="JSON", help="further fields of a request; null removes one")
    parser.add_argument("--replies", type=Path, metavar="FILE", help="write each reply here, as JSON lines")
    options = parser.parse_args()

    model, choices, listing_bytes = Model(options), [], dict.fromkeys(CONDITIONS, 0)
    for source, file in options.sets:
        cases = read_cases(file, options.sample, options.seed)
        with tempfile.TemporaryDirectory() as folder:
            registry = Registry(options.router, source, folder)
            if unknown := {it for case in cases for it in case.required} - set(registry.ids):
                sys.exit(f"{file} requires skills that {source} lacks: {', '.join(sorted(unknown))}")
            # One condition after another, so that an endpoint can cache each listing.
            for condition in CONDITIONS:
                print(f"{source}: {len(cases)} requests, {condition}", file=sys.stderr)
                choices += choose(model, registry, cases, condition)
                listing_bytes[condition] += len(registry.listings[condition].encode())
    if options.replies:
        options.replies.write_text("".join(json.dumps(asdict(it)) + "\n" for it in choices), encoding="utf-8")
    report(choices, listing_bytes)


if __name__ == "__main__":
    main()
