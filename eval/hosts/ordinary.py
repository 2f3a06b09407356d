"""An ordinary user's home: 82 skills, four MCP servers, 11 kB of rules and 2.4 kB of memory."""

from __future__ import annotations

import itertools
import json
import re
from pathlib import Path

from agent import Agent, write
from scenario import Library
from servers import register, stand_in

SKILLS = 82
SETS = ("pm-skills", "agent-skills-en")
SERVERS = ("filesystem", "playwright", "Context7", "git")
RULES_BYTES, MEMORY_BYTES = 11_000, 2_400
PARTS = ("billing", "search", "checkout", "accounts", "reports", "imports", "alerts", "storage", "exports", "admin")
HABITS = (
    "keep each change small, and say in its message why it was needed",
    "run the unit tests before a commit, and the slow ones before a release",
    "ask before adding a dependency, and prefer one that the project has already",
    "return errors to the caller with the name of the record that caused them",
    "write a migration for every change to a table, with a way back",
    "log at the edges of the service only, and never a customer's address",
    "describe a new setting in the manual on the day that it is added",
    "measure before making anything faster, and keep the benchmark",
    "put the words that users see in the translation files",
    "delete a flag once it has been on everywhere for a month",
    "name things as the support team does, even where a shorter word exists",
    "leave generated files to their generator, and review its output",
)
RULES_FILES = {"claude-code": "CLAUDE.md", "gemini": "GEMINI.md"}


def library(data: Path) -> Library:
    sets = [Library.read(data / "bench/sets/skills" / name) for name in SETS]
    skills = [skill for each in sets for skill in each.skills][:SKILLS]
    return Library(skills, [case for each in sets for case in each.cases if case.needed in skills])


def prose(pattern: str, size: int) -> str:
    text = "".join(pattern.format(part, habit) for habit, part in itertools.product(HABITS, PARTS))
    return text[: text.rindex("\n", 0, size) + 1]


def furnish(agent: Agent, data: Path) -> None:
    agent.add_skills(library(data).skills)
    files = {name: agent.home.parent / f"{name}.json" for name in SERVERS}
    for file in files.values():
        tools = json.loads((data / "corpus/tools/livemcpbench" / file.name).read_bytes())["tools"]
        write(file, json.dumps({"tools": tools, "instructions": ""}))
    register(agent, {name.lower(): stand_in(file) for name, file in files.items()})
    project = agent.home / ".openclaw/workspace" if agent.name == "openclaw" else agent.work
    write(project / RULES_FILES.get(agent.name, "AGENTS.md"), prose("- In the {} service, {}.\n", RULES_BYTES))
    slug = re.sub(r"[^A-Za-z0-9]", "-", str(agent.work))
    folders = {"hermes": ".hermes/memories", "claude-code": f".claude/projects/{slug}/memory"}
    if agent.name in folders:
        memory = prose("For {} the user likes to {}.\n", MEMORY_BYTES)
        write(agent.home / folders[agent.name] / "MEMORY.md", memory)
