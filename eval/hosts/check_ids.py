#!/usr/bin/env python3
"""Compares our ids with each real host's own, and then checks that an install hides none. Needs no outside data."""

from __future__ import annotations

import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from agent import Agent
from agents import AGENTS
from command_line import new_parser, prepare
from homes import FURNISH, skill
from mock_model import MockModel
from scenario import unnamed
from wiring import expected_saving, install, is_fair, router

# Every skill in the homes is described so, which tells them from those inside the host's program.
OURS = re.compile("Looks after|Runs |Has no name|Tidy ")
# Its author has asked that no model start it. We heed that in the hosts that do not.
MANUAL = "manual"
BUILT_IN = {"gemini": {"skill-creator", "antigravity-support"}, "opencode": {"customize-opencode"}}


def listed_ids(agent: Agent, listing: str) -> set[str]:
    lines = [line for line in listing.splitlines() if agent.name != "claude-code" or OURS.search(line)]
    built_in = BUILT_IN.get(agent.name, set())
    return set(re.findall(agent.name_pattern, "\n".join(lines), re.MULTILINE)) - built_in - {MANUAL}


def differences(what: str, found: set[str]) -> Iterator[str]:
    if found:
        yield f"{what}: {', '.join(sorted(found))}"


def faults(agent: Agent) -> Iterator[str]:
    FURNISH[agent.name](agent)
    native = agent.turn("Hello.")[0]
    theirs = listed_ids(agent, agent.listing(native))
    ours = set(re.findall(r"^- (\S+): ", router(agent, "skills", agent.name, "list"), re.MULTILINE))
    yield from differences("only the host has", theirs - ours)
    yield from differences("only we have", ours - theirs)

    expected = expected_saving(install(agent, "--live"))
    agent.started = False
    routed = agent.turn("Hello.")[0]
    yield from differences("the install hides", unnamed(theirs, routed))
    saved = len(native.raw) - len(routed.raw)
    print(f"{agent.name}: {len(theirs)} ids; {expected:,} bytes were to be saved, and {saved:,} were")
    if not is_fair(expected, saved, len(routed.raw)):
        yield "the estimate misleads"

    skill(agent.home / agent.skills_folder / "added-later")
    later = {"added-later"}
    agent.stop()
    if agent.project_folder:
        agent.work = agent.home.parent / "another"
        skill(agent.work / agent.project_folder / "another-project")
        later.add("another-project")
    agent.started = False
    yield from differences("without another install, the agent lacks", unnamed(later, agent.turn("Hello.")[0]))


def main() -> int:
    parser = new_parser(__doc__)
    parser.add_argument("--keep", type=Path, help="a new folder, for the hosts' homes")
    options = parser.parse_args()
    hosts = prepare(options)
    with tempfile.TemporaryDirectory() as scratch:
        root, model = (options.keep or Path(scratch)).resolve(), MockModel()
        agents = (AGENTS[host](options.cache, root / host, model, options.router) for host in hosts)
        failed = [f"FAILED {agent.name}: {fault}" for agent in agents for fault in faults(agent)]
    print("\n".join(failed) or "Every id agrees.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
