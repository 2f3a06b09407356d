#!/usr/bin/env python3
"""Drives the real hosts through a conversation in an ordinary home, without the router and with it."""

from __future__ import annotations

import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from agent import Agent
from agents import AGENTS
from command_line import new_parser, prepare
from measure import measure
from mock_model import Json, MockModel
from ordinary import furnish, library
from wiring import is_fair


def mean(result: Json, figure: str) -> tuple[float, float]:
    """In bytes a request, without the router and with it."""
    return result[figure]["native"] / result["turns"], result[figure]["routed"] / result["turns"]


def shortfalls(host: str, result: Json) -> Iterator[str]:
    (before, after), expected = mean(result, "skill_bytes"), result["expected_saving"]
    checks = {
        "every name in every request": result["requests_with_every_name"] == result["turns"],
        "every name after a compaction": result["after_compaction"],
        "every name in a subagent": result.get("in_subagent", True),
        "no request grows where a saving was promised": result["requests_that_grew"] == 0 or expected == 0,
        "stable system prompt and tools": result["stable_prefix"]["routed"],
        "a long skill arrives whole": result.get("long_skill_whole", True),
        "shadow changes nothing": result["shadow_is_native"],
        "install's estimate": is_fair(expected, before - after, mean(result, "whole_bytes")[1]),
    }
    return (f"{host}: {name}" for name, passed in checks.items() if not passed)


def table_row(host: str, result: Json) -> str:
    whole, skills = mean(result, "whole_bytes"), mean(result, "skill_bytes")
    cells = [
        f"{host} {AGENTS[host].version}",
        *(f"{before:,.0f} → {after:,.0f} ({after / before - 1:+.1%})" for before, after in (whole, skills)),
        f"{result['expected_saving']:,}",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> int:
    parser = new_parser(__doc__, ("data", "the folder that eval/data/make.py made"))
    parser.add_argument("--turns", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1, help="draws the conversation")
    parser.add_argument("--keep", type=Path, help="keeps homes and requests; its runs without the router are reused")
    parser.add_argument("--json", type=Path, help="write every figure here")
    options = parser.parse_args()
    hosts = prepare(options)

    skills, model = library(options.data), MockModel()
    turns = skills.conversation(options.data / "bench/talk", options.turns, options.seed)
    results: dict[str, Json] = {}
    print("| Host | Bytes of a request | Of those, for skills | Saving that `install` estimated |")
    print("|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        root = (options.keep or Path(scratch)).resolve()

        def new_agent(host: str, label: str) -> Agent:
            shutil.rmtree(root / host / label, ignore_errors=True)
            agent = AGENTS[host](options.cache, root / host / label, model, options.router)
            furnish(agent, options.data)
            return agent

        for host in hosts:
            results[host] = measure(partial(new_agent, host), skills, turns) | {"turns": len(turns)}
            print(table_row(host, results[host]), flush=True)
    if options.json:
        options.json.write_text(json.dumps(results, indent=2) + "\n", encoding="utf-8")
    missed = [name for host, result in results.items() for name in shortfalls(host, result)]
    print("\n".join(f"MISSED {name}" for name in missed) or "Every check passed.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
