"""What the benchmark says to a host, and what the mock does in reply."""

from __future__ import annotations

import json
import random
import re
import shlex
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from agent import Agent
from mock_model import Call, Json, Request, Step

# About one real prompt in twenty is followed by a load.
FIRST_NEEDING, NEEDING_EVERY = 3, 10


@dataclass(frozen=True)
class Turn:
    prompt: str
    needed: Json | None


@dataclass(frozen=True)
class Library:
    """A registry of skills, and requests labelled with the one that each needs."""

    skills: list[Json]
    cases: list[Turn]

    @classmethod
    def read(cls, folder: Path) -> Library:
        skills = {skill["id"]: skill for skill in read_lines(folder / "registry.jsonl")}
        needy = (case for case in read_lines(folder / "cases.jsonl") if case["required"])
        cases = [Turn(case["query"], skills[case["required"][0]]) for case in needy]
        return cls(list(skills.values()), cases)

    def conversation(self, talk: Path, length: int, seed: int) -> list[Turn]:
        """A stretch of real prompts after which no skill was loaded, with a case as every tenth."""
        rows = [row for file in sorted(talk.glob("*.jsonl")) for row in read_lines(file)]
        # A host would run these itself.
        plain = [row["query"] for row in rows if not row["skill_loaded"] and row["query"][0] not in "/!"]
        chance = random.Random(seed)
        places, start = range(FIRST_NEEDING, length, NEEDING_EVERY), chance.randrange(len(plain) - length)
        turns = [Turn(prompt, None) for prompt in plain[start : start + length - len(places)]]
        for place, case in zip(places, chance.sample(self.cases, len(places)), strict=True):
            turns.insert(place, case)
        return turns


def read_lines(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def is_described(skill: Json, text: str) -> bool:
    """Whether the start of the description is there. Hermes itself shows only 57 characters."""
    start = " ".join(skill["description"].split())[:40]
    return start in " ".join(text.replace("&lt;", "<").replace("&gt;", ">").split())


def unnamed(names: Iterable[str], request: Request) -> set[str]:
    """Those that the request does not hold as whole words."""
    return set(names) - {word.rstrip(".:") for word in re.findall(r"[\w:.-]+", request.text)}


def is_loaded(skill: Json, request: Request) -> bool:
    """Whether the request holds the last long, plain run of words in the skill's body."""
    return re.findall(r"[A-Za-z ]{30,}", skill["body"])[-1].strip() in request.text


def shown(pattern: str, request: Request) -> str:
    match = re.search(pattern, request.text)
    if not match:
        raise LookupError(f"the model was not shown {pattern}")
    return match[1]


def our_command(request: Request) -> str:
    return shown(r"`([^`\n]*skillroute[^`\n]*) find ", request)


def file_of(name: str, request: Request) -> str:
    """Where the request says that a skill's file is: in a host's own words, or in those of a shortened listing."""
    text, word = request.text, re.escape(name)
    if found := re.search(rf"<name>{word}</name>.*?<location>(.*?)</location>", text, re.DOTALL):
        return found[1]
    if found := re.search(rf"^- {word}(?:: .*?\(file: (r\d+)/(.*)\)| \[(r\d+)\])$", text, re.MULTILINE):
        root = shown(rf"`{found[1] or found[3]}` = `(.*)`", request)
        return f"{root}/{found[2] or f'{name}/SKILL.md'}"
    after = rf"(?: (?:.*,)?{word}(?:,|$)|.*(?:\n- .*)*\n- {word}: )"
    return shown(rf"(?m)^<location>(.*)</location>{after}", request).replace("NAME", name)


def load(agent: Agent, name: str) -> Step:
    """Loads a skill using only the tools, commands and paths that the request shows."""
    by_name = {
        "hermes": Call("skill_view", {"name": name}),
        "claude-code": Call("Skill", {"skill": name}),
        "opencode": Call("skill", {"name": name}),
        "opencode2": Call("skill", {"id": name}),
    }

    def step(request: Request) -> Call:
        if agent.name in by_name:
            return by_name[agent.name]
        if agent.name == "gemini" and json.dumps(name) in json.dumps(request.tools):
            return Call("activate_skill", {"name": name})
        with suppress(LookupError):
            file = file_of(name, request)
            return agent.shell(f"cat {shlex.quote(file)}") if agent.name == "codex" else Call("read", {"path": file})
        with suppress(LookupError):
            return agent.shell(f"{our_command(request)} load {name}")
        return agent.shell(f"echo nothing says how to load {name}")

    return step


def find_and_load(agent: Agent, skill: Json) -> list[Step]:
    """Searches in mid-turn, and loads the skill if that has described it."""
    if agent.name == "codex":
        # Its listing stays whole, so nothing tells it of our search.
        return [load(agent, skill["id"])]
    words = shlex.quote(" ".join(skill["description"].split()[:12]))

    def find(request: Request) -> Call | None:
        with suppress(LookupError):
            return agent.shell(f"{our_command(request)} find {words}")
        return None

    return [find, lambda request: load(agent, skill["id"])(request) if is_described(skill, request.text) else None]


def delegate(agent: Agent, task: str, kind: str = "") -> list[Step]:
    """Hands `task` to a subagent. The requests after the first are the subagent's, and then the parent's again."""
    about = {"description": "A task", "prompt": task}
    calls = {
        # The subagent runs in the background, and may take one of the steps that keep its parent waiting.
        "hermes": [Call("delegate_task", {"goal": task}), agent.shell("sleep 5"), agent.shell("sleep 5")],
        "claude-code": [
            Call("Agent", {**about, "subagent_type": kind or "general-purpose", "run_in_background": False})
        ],
        "codex": [
            Call("spawn_agent", {"task_name": "task", "message": task, "fork_turns": "none"}, "collaboration"),
            agent.shell("sleep 5"),
        ],
        "gemini": [
            Call("invoke_agent", {"agent_name": "generalist", "prompt": task}),
            Call("complete_task", {"result": {"response": "Done."}}),
        ],
        "opencode": [Call("task", {**about, "subagent_type": kind or "general"})],
        "opencode2": [Call("subagent", {**about, "agent": kind or "general"})],
        "openclaw": [
            Call("tool_call", {"id": "sessions_spawn", "args": {"task": task}}),
            agent.shell("sleep 9"),
            agent.shell("sleep 9"),
        ],
    }
    return [always(call) for call in calls[agent.name]]


def always(call: Call) -> Step:
    return lambda _: call
