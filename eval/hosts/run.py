#!/usr/bin/env python3
"""Drives the real hosts through thirty turns of ordinary talk, with and without the router. See docs/hosts.md."""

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
from gateway import measure_gateway
from measure import measure
from mock_model import Json, MockModel
from scenario import TURNS, Library
from wiring import is_fair

MOST_SKILL_BYTES = {"hermes": 0.3, "claude-code": 0.6, "codex": 0.5, "gemini": 0.07}
MOST_SKILL_BYTES |= {"pi": 0.2, "opencode": 0.2, "openclaw": 0.5}
SENDS_EVERY_SCHEMA = ("hermes", "gemini", "opencode")


def saving(result: Json) -> float:
    """In bytes a request."""
    return float(result["whole_bytes"]["native"] - result["whole_bytes"]["routed"]) / TURNS


def shortfalls(host: str, result: Json) -> Iterator[str]:
    checks = {
        "skill bytes": result["skill_bytes"]["routed"] <= MOST_SKILL_BYTES[host] * result["skill_bytes"]["native"],
        "every name in every request": result["requests_with_every_name"] == TURNS,
        "every name after a compaction": result["after_compaction"],
        "every name in a subagent": result.get("in_subagent", True),
        "no request grows": result["requests_that_grew"] == 0,
        "stable system prompt and tools": result["stable_prefix"]["routed"],
        "mid-turn load": all(result["mid_turn"].values()),
        "a long skill arrives whole": result.get("long_skill_whole", True),
        "shadow changes nothing": result["shadow_is_native"],
        "replay of the real history": f"Replayed {TURNS + 1} prompts" in result["replay"]
        and "skills: 1 pair" in result["replay"],
        "install's estimate": is_fair(
            result["expected_saving"], saving(result), result["whole_bytes"]["routed"] / TURNS
        ),
    }
    checks |= result.get("plugin", {})
    gateway = result["gateway"]
    checks["call through the gateway"] = gateway["search_found_it"] and gateway["call_went_through"]
    if host in SENDS_EVERY_SCHEMA:
        saved = gateway["native_bytes"] - gateway["routed_bytes"] + gateway["bridge_bytes"]
        checks["shrinks by the schemas' size"] = 0 < 0.99 * gateway["native_schema_bytes"] <= saved
    return (f"{host}: {name}" for name, passed in checks.items() if not passed)


def table_row(host: str, result: Json) -> str:
    whole, skills, described = (result[key] for key in ("whole_bytes", "skill_bytes", "needed_described"))
    cells = [
        f"{host} {AGENTS[host].version}",
        f"{whole['native']:,} → {whole['routed']:,}",
        f"{skills['native']:,} → {skills['routed']:,} ({skills['routed'] / skills['native']:.0%})",
        f"{described['native']} → {described['routed']}",
        f"{saving(result):,.0f} ({result['expected_saving']:,})",
        f"{result['gateway']['native_bytes']:,} → {result['gateway']['routed_bytes']:,}",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> int:
    parser = new_parser(__doc__, ("shared", "the folder that holds bench/ and corpus/"))
    parser.add_argument("--seed", type=int, default=1, help="draws the conversation")
    parser.add_argument("--keep", type=Path, help="keeps homes and requests; its runs without the router are reused")
    parser.add_argument("--json", type=Path, help="write every figure here")
    options = parser.parse_args()
    hosts = prepare(options)

    library, model = Library.read(options.shared / "bench/sets/skills/nvidia-skills"), MockModel()
    turns = library.conversation(options.shared / "bench/talk", options.seed)
    results: dict[str, Json] = {}
    tools = (options.shared / "corpus/tools/github-mcp-server.json").resolve(strict=True)
    print("| Host | Whole requests | Skill-related | Described, of 3 | Saved a request (expected) | With `--tools` |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        root = (options.keep or Path(scratch)).resolve()

        def new_agent(host: str, label: str) -> Agent:
            shutil.rmtree(root / host / label, ignore_errors=True)
            return AGENTS[host](options.cache, root / host / label, model, options.router)

        for host in hosts:
            results[host] = measure(partial(new_agent, host), library, turns)
            results[host]["gateway"] = measure_gateway(new_agent(host, "tools"), tools)
            print(table_row(host, results[host]), flush=True)
    if options.json:
        options.json.write_text(json.dumps(results, indent=2) + "\n", encoding="utf-8")
    missed = [name for host, result in results.items() for name in shortfalls(host, result)]
    print("\n".join(f"MISSED {name}" for name in missed) or "Every target was met.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
