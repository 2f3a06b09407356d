#!/usr/bin/env python3
"""Runs a turn through a real host that has a plugin of ours, and more with the router gone. Needs no outside data."""

from __future__ import annotations

import json
import sys
import tempfile
from pathlib import Path

from agent import Agent
from agents import AGENTS
from command_line import new_parser, prepare
from measure import WITH_JAVASCRIPT_PLUGIN, files_of, reaches_subagent, survives_failures, uninstalls_whole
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


def check(agent: Agent) -> dict[str, bool]:
    agent.add_skills(SKILLS.values())
    before, saved = files_of(agent), agent.home.parent / "request.json"
    install(agent, "--live")
    agent.env["SKILLROUTE_SAVE_REQUEST"] = str(saved)
    first, *_, last = agent.turn("Write today's tide report", find_and_load(agent, SKILLS["kiln-firing"]))
    checks = {
        "the needed skill is offered": is_described(SKILLS["tide-report"], first.text),
        "every skill is named": not unnamed(SKILLS, first),
        "most are by name only": sum(text in first.text for text in DESCRIPTIONS.values()) < len(SKILLS) / 3,
        "a skill found in mid-turn loads": is_loaded(SKILLS["kiln-firing"], last),
        "the load is in the ledger": any(record.get("id") == "kiln-firing" for record in ledger(agent)),
        "the system prompt is stable": agent.fixed_part(first.body) == agent.fixed_part(last.body),
        "the turn can be replayed": "skills: 1 pair" in router(agent, "learn", "--host", agent.name, "--dry-run"),
    }
    if agent.name in WITH_JAVASCRIPT_PLUGIN:
        return checks | survives_failures(agent) | {"uninstall restores every byte": uninstalls_whole(agent, before)}
    checks["plan keeps its description"] = "- plan: " in agent.listing(first)
    checks["the request is saved on demand"] = json.loads(saved.read_bytes())["messages"] == first.body["messages"]
    checks["a subagent has every name"] = reaches_subagent(agent, list(SKILLS))
    (agent.home.parent / "bin/skillroute").unlink()
    alone = agent.turn("And tomorrow's?")[0]
    return checks | {"without the router the listing is the same": agent.listing(alone) == agent.listing(first)}


def main() -> int:
    parser = new_parser(__doc__)
    options, usual, failed = parser.parse_args(), ["hermes", *WITH_JAVASCRIPT_PLUGIN], 0
    if not set(options.host or usual) <= set(usual):
        parser.error(f"only these have a plugin: {', '.join(usual)}")
    for host in prepare(options, usual):
        with tempfile.TemporaryDirectory() as scratch:
            checks = check(AGENTS[host](options.cache, Path(scratch), MockModel(), options.router))
        for name, passed in checks.items():
            print("ok    " if passed else "FAILED", name)
        print(f"{host}: {sum(checks.values())} passed, {len(checks) - sum(checks.values())} failed")
        failed += not all(checks.values())
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
