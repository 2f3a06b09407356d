#!/usr/bin/env python3
"""Follows the plan of a bare `skillroute install` in the ordinary home, and holds each step against a real request."""

from __future__ import annotations

import json
import os
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from agent import Agent, append, write
from agents import AGENTS
from command_line import new_parser, prepare
from mock_model import Json, MockModel, Request
from ordinary import furnish, library
from wiring import router

TOLERANCE = 0.2
PAST_CONVERSATIONS, USED_SKILLS = 30, 7
LEVERS = ("skill_listing", "tool_schemas", "unused_toolset", "unused_skills")


def add_history(agent: Agent, skills: list[str]) -> None:
    """A month of conversations, each of which loads a skill and runs a command."""
    for day in range(1, PAST_CONVERSATIONS + 1):
        then, skill = time.time() - day * 86_400, skills[day % len(skills)]
        if agent.name == "hermes":
            calls = [("skill_view", {"name": skill}), ("terminal", {"command": "ls"})]
            made = json.dumps([{"function": {"name": name, "arguments": json.dumps(it)}} for name, it in calls])
            insert = "INSERT INTO messages (session_id, role, content, tool_calls, timestamp) VALUES (?, ?, ?, ?, ?)"
            with closing(sqlite3.connect(agent.home / ".hermes/state.db")) as database, database:
                database.execute(insert, (f"past-{day}", "user", "Carry on with the work", None, then))
                database.execute(insert, (f"past-{day}", "assistant", "", made, then))
        else:
            asked = {"type": "user", "timestamp": datetime.fromtimestamp(then, UTC).isoformat()}
            load = {"type": "tool_use", "name": "Skill", "input": {"skill": skill}}
            rows = [asked | {"message": {"content": "Carry on"}}, {"type": "assistant", "message": {"content": [load]}}]
            file = agent.home / f".claude/projects/past/{day}.jsonl"
            write(file, "".join(json.dumps(row) + "\n" for row in rows))
            os.utime(file, (then, then))


def first_request(agent: Agent) -> Request:
    agent.started = False
    return agent.turn("Why did that fail?")[0]


def audit(agent: Agent, *arguments: str) -> Json:
    report: Json = json.loads(router(agent, "audit", "--json", *(arguments or ("--host", agent.host))))
    return report


def follow(agent: Agent, lever: Json) -> None:
    """Runs the plan's command, or edits the settings as it says."""
    if lever["kind"] != "unused_skills":
        words = lever["remedy"].split()
        agent.run([*words, "--yes"] if words[0] == "skillroute" else words)
    elif agent.name == "hermes":
        append(agent.home / ".hermes/config.yaml", f"skills:\n  disabled: {json.dumps(lever['subjects'])}\n")
        (agent.home / ".hermes/.skills_prompt_snapshot.json").unlink(missing_ok=True)
    else:
        file = agent.home / ".claude/settings.json"
        settings = json.loads(file.read_bytes())
        settings["skillOverrides"] |= dict.fromkeys(lever["subjects"], "off")
        write(file, json.dumps(settings))
        # The hook rewrites the catalogue for the conversation after this one.
        first_request(agent)


def is_close(what: str, planned: float, real: float) -> bool:
    is_near = abs(planned - real) <= TOLERANCE * abs(real)
    print(f"  {what:<34}{planned:>7.1%} said{real:>7.1%} real{'' if is_near else '  MISSED'}")
    return is_near


def holds(agent: Agent, data: Path) -> bool:
    furnish(agent, data)
    first = latest = first_request(agent)
    add_history(agent, [skill["id"] for skill in library(data).skills[:USED_SKILLS]])
    start = time.monotonic()
    print(router(agent, "install"), f"That took {time.monotonic() - start:.2f} s.\n", sep="")
    captured = agent.home.parent / "first.json"
    captured.write_bytes(first.raw)
    planned, real = audit(agent), audit(agent, "--request", str(captured))
    results = [
        is_close(layer, size["bytes"] / planned["total"]["bytes"], real["layers"][layer]["bytes"] / len(first.raw))
        for layer, size in planned["layers"].items()
    ]
    for kind in LEVERS:
        for lever in (it for it in audit(agent)["findings"] if it["kind"] == kind and it.get("share")):
            follow(agent, lever)
            before, latest = len(latest.raw), first_request(agent)
            results.append(is_close(kind, lever["share"], 1 - len(latest.raw) / before))
            print(
                f"    {len(first.raw):,} bytes are now {len(latest.raw):,}: {len(latest.raw) / len(first.raw) - 1:+.1%}"
            )
        if kind == "unused_toolset":
            print(*router(agent, "stats").splitlines()[:3], sep="\n")
            proof = json.loads(router(agent, "stats", "--json"))["since_install"][agent.host]
            said = 1 - proof["bytes_now"] / proof["bytes_before"]
            results.append(is_close("stats", said, 1 - len(latest.raw) / len(first.raw)))
    return all(results)


def main() -> int:
    parser = new_parser(__doc__, ("data", "the folder that eval/data/make.py made"))
    parser.add_argument("--keep", type=Path, help="a new folder, for the hosts' homes and their requests")
    options = parser.parse_args()
    hosts = prepare(options, ["hermes", "claude-code"])
    with tempfile.TemporaryDirectory() as scratch:
        root = (options.keep or Path(scratch)).resolve()
        agents = (AGENTS[host](options.cache, root / host, MockModel(), options.router) for host in hosts)
        results = [holds(agent, options.data) for agent in agents]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
