#!/usr/bin/env python3
"""Installs the real Hermes and runs a turn through the plugin, and one with the router gone. Needs no outside data."""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
from pathlib import Path

from agents import Hermes
from isolation import enter_loopback_namespace
from measure import reaches_subagent
from mock_model import MockModel
from scenario import find_and_load, is_described, is_loaded, unnamed
from wiring import install, ledger, router

DESCRIPTIONS = {
    "tide-report": "Write the harbour tide report from the gauge readings",
    "kiln-firing": "Choose a firing schedule for glazed stoneware in an electric kiln",
    "plan": "Break a task into steps before starting on it",
    **{f"crop-{number}": f"Sow, water and harvest the crop of field {number}" for number in range(60)},
}
SKILLS = {
    name: {"id": name, "description": text, "body": f"Whatever else happens remember the {name.split('-')[0]} rule"}
    for name, text in DESCRIPTIONS.items()
}


def check(hermes: Hermes, saved: Path) -> dict[str, bool]:
    hermes.add_skills(SKILLS.values())
    install(hermes, "--live")
    hermes.env["SKILLROUTE_SAVE_REQUEST"] = str(saved)
    first, *_, last = hermes.turn("Write today's tide report", find_and_load(hermes, SKILLS["kiln-firing"]))
    checks = {
        "the needed skill is offered": is_described(SKILLS["tide-report"], first.text),
        "every skill is named": not unnamed(SKILLS, first),
        "most are by name only": sum(text in first.text for text in DESCRIPTIONS.values()) < len(SKILLS) / 3,
        "plan keeps its description": "- plan: " in hermes.listing(first),
        "a skill found in mid-turn loads": is_loaded(SKILLS["kiln-firing"], last),
        "the load is in the ledger": any(record.get("id") == "kiln-firing" for record in ledger(hermes)),
        "the system prompt is stable": hermes.fixed_part(first.body) == hermes.fixed_part(last.body),
        "the request is saved on demand": json.loads(saved.read_bytes())["messages"] == first.body["messages"],
        "the turn can be replayed": "skills: 1 pair" in router(hermes, "learn", "--host", "hermes", "--dry-run"),
    }
    checks["a subagent has every name"] = reaches_subagent(hermes, list(SKILLS))
    (hermes.home.parent / "bin/skillroute").unlink()
    alone = hermes.turn("And tomorrow's?")[0]
    return checks | {"without the router the listing is the same": hermes.listing(alone) == hermes.listing(first)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("router", type=Path, help="the skillroute binary")
    parser.add_argument("--cache", type=Path, default=Path("target/hosts"), help="where Hermes is installed")
    options = parser.parse_args()
    Hermes.fetch(options.cache.resolve())
    enter_loopback_namespace()
    with tempfile.TemporaryDirectory() as scratch:
        hermes = Hermes(options.cache.resolve(), Path(scratch), MockModel(), options.router.resolve(strict=True))
        checks = check(hermes, Path(scratch, "request.json"))
    for name, passed in checks.items():
        print("ok    " if passed else "FAILED", name)
    print(f"hermes: {sum(checks.values())} passed, {len(checks) - sum(checks.values())} failed")
    return 0 if all(checks.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
