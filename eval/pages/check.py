"""Writes the pages of eval, stats and audit from the fixtures, and tests them in headless Chromium.

Each page is opened in light and dark, wide and narrow. The pages and their screenshots stay in FOLDER.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from browser import chromium

HERE = Path(__file__).resolve().parent
FIXTURES = HERE.parent.parent / "fixtures"
MARKUP = "</td><img src=x onerror=alert(1)><script>alert(2)</script>"
VIEWS = [("light", 1000), ("dark", 1000), ("light", 390)]
DAY_MS = 86_400_000

Json = dict[str, Any]
Checks = Iterator[tuple[str, bool]]


class Product:
    def __init__(self, binary: Path, scratch: Path) -> None:
        self.binary, self.scratch = binary, scratch

    def run(self, *arguments: str | Path) -> str:
        command = [self.binary, *arguments, "--index", "index"]
        done = subprocess.run(command, cwd=self.scratch, stdout=subprocess.PIPE, encoding="utf-8")
        # The one gate that is run here must fail.
        if done.returncode != int("--baseline" in arguments):
            raise subprocess.CalledProcessError(done.returncode, command)
        return done.stdout

    def write(self, name: str, text: str) -> str:
        (self.scratch / name).parent.mkdir(parents=True, exist_ok=True)
        (self.scratch / name).write_text(text, encoding="utf-8")
        return name


def read_lines(file: Path) -> list[Json]:
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]


def plant_thief(product: Product) -> None:
    """Saves a baseline of a few skills, and then adds one that takes another's tested request."""
    skills = {"kiln": "Fire pottery in an electric kiln", "loom": "Weave cloth", "misc": "Useful things."}
    for name, description in skills.items():
        product.write(f"skills/{name}/SKILL.md", f"---\ndescription: {description}\n---\nSteps.\n")
    tests = {"skill_name": "kiln", "evals": [{"prompt": "glaze and fire my pottery"}, {"prompt": MARKUP}]}
    product.write("skills/kiln/evals/evals.json", json.dumps(tests))
    product.run("eval", "skills", "--save", "baseline.json")
    product.write("skills/glaze/SKILL.md", "---\ndescription: Glaze and fire pottery\n---\nSteps.\n")


def prepare(product: Product) -> dict[str, list[str | Path]]:
    """Gives each page's command. Every page gets some markup in the place of a user's text."""
    product.run("build", FIXTURES / "skills")
    cases = read_lines(FIXTURES / "cases/skills.jsonl")
    first, other = cases[0], next(case for case in reversed(cases) if case["required"])
    # Naming another skill makes it a hit with an omission, which both pages list.
    cases.append({"id": "markup", "query": f"{MARKUP} /{first['required'][0]}", "required": other["required"]})
    for case in cases[::-3]:
        product.run("route", case["query"])
        for needed in case["required"]:
            product.run("load", needed)
    # Spread the requests over two weeks, so that the page has a course of time to draw.
    ledger, requests = read_lines(product.scratch / "index/ledger.jsonl"), 0
    for line in ledger:
        requests += line["type"] == "route"
        line["time_ms"] -= (14 - int(2 * requests**0.5)) * DAY_MS
    # The ledger keeps no markup of its own accord, but anyone can edit it.
    ledger[0]["query"] = MARKUP
    product.write("index/ledger.jsonl", "".join(json.dumps(line) + "\n" for line in ledger))

    plant_thief(product)
    labelled = product.write("cases.jsonl", "".join(json.dumps(case) + "\n" for case in cases))
    rules = product.write("AGENTS.md", "Read `docs/plan.md` first.\n" + "배포 전에는 반드시 승인을 받습니다.\n" * 20)
    memory = product.write("MEMORY.md", f"The office is in Seoul.\n§\nTODO: {MARKUP}\n")
    ceiling = ["--context-length", "65536", "--threshold", "0.75"]
    return {
        "eval": ["eval", labelled],
        "gate": ["eval", "skills", "--baseline", "baseline.json"],
        "stats": ["stats"],
        "audit": ["audit", rules, memory, FIXTURES / "skills", FIXTURES / "tools", *ceiling],
    }


def check_any(seen: Json, scheme: str) -> Checks:
    yield "markup is shown as text", MARKUP in seen["text"] and seen["foreign"] == 0
    yield "nothing is fetched", seen["fetched"] == 0
    yield "the colour scheme is followed", (seen["brightness"] > 0.5) == (scheme == "light")
    yield "text has a contrast of 4.5", seen["textContrast"] >= 4.5
    yield "marks have a contrast of 3", seen["markContrast"] >= 3
    yield "the page fits its window", seen["overflow"] <= 0
    yield "no label or mark is cut off or overlaid", seen["clipped"] == seen["collisions"] == 0


def check_eval(seen: Json, report: Json) -> Checks:
    recall, load = (f"{report[name]['value']:.1%}" for name in ("shortlist_recall", "load"))
    yield "one current setting is marked", [f"recall {recall}, load {load}" in tip for tip in seen["current"]] == [True]
    yield "the curve has other settings", seen["points"] > 10
    yield "every failing case is listed", all(case["id"] in seen["text"] for case in report["failures"])


def check_gate(seen: Json, report: Json) -> Checks:
    yield "the verdict leads", seen["text"].lstrip().startswith(report["receipt"]["verdict"])
    thief = seen["firstRow"]
    yield "the thief comes first, with its victim", thief.startswith("glaze") and "steals, from kiln" in thief
    shown = (it["file"] in seen["text"] and it["remedy"] in seen["text"] for it in report["findings"])
    yield "every finding has its file and remedy", len(report["findings"]) > 1 and all(shown)


def check_stats(seen: Json, report: Json) -> Checks:
    counts = [int(tip.split()[-1]) for tip in seen["columns"]]
    yield "the columns hold every request", len(counts) > 5 and sum(counts) == report["requests"]
    yield "the saving is that of stats", seen["headlines"]["tokens saved, net"] == f"{report['net_saving']['tokens']:,}"
    yield "the saving is drawn over time", seen["points"] > 5


def check_audit(seen: Json, report: Json) -> Checks:
    bars = seen["bars"]
    most, widest = max(bars)
    yield "the bars hold the fixed input", sum(tokens for tokens, _ in bars) == report["fixed"]["tokens"]
    yield "the bars are to scale", all(abs(width / widest - tokens / most) <= 0.011 for tokens, width in bars)
    yield (
        "every remedy is shown",
        all(finding["remedy"].replace("`", "") in seen["text"] for finding in report["findings"]),
    )


CHECKS: dict[str, Callable[[Json, Json], Checks]] = {
    "eval": check_eval,
    "gate": check_gate,
    "stats": check_stats,
    "audit": check_audit,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    failures = 0
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        product = Product(arguments.binary.resolve(), Path(scratch))
        for name, command in prepare(product).items():
            page = folder / f"{name}.html"
            report = json.loads(product.run(*command, "--json", "--html", page))
            for scheme, width in VIEWS:
                browser.open(page, scheme, width)
                seen = browser.run((HERE / "measure.js").read_text(encoding="utf-8"))
                results = [*check_any(seen, scheme), *CHECKS[name](seen, report)]
                failed = [claim for claim, holds in results if not holds] + browser.console()
                browser.screenshot(folder / f"{name}-{scheme}-{width}.png")
                print(f"{name}, {scheme}, {width} px:", f"FAILED: {'; '.join(failed)}" if failed else "ok")
                failures += len(failed)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
