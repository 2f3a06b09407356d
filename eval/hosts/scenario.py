"""What the benchmark says to a host, and what the mock does in reply."""

from __future__ import annotations

import json
import random
import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from agent import Agent
from mock_model import Call, Json, Request, Step

TURNS = 30
# Counted from 0. About one real prompt in twenty is followed by a load.
NEEDING = (3, 13, 23)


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
        cases = [Turn(case["query"], skills[case["required"][0]]) for case in read_lines(folder / "cases.jsonl")]
        return cls(list(skills.values()), cases)

    def conversation(self, talk: Path, seed: int) -> list[Turn]:
        """A stretch of real prompts after which no skill was loaded, with three cases put among them."""
        rows = [row for file in sorted(talk.glob("*.jsonl")) for row in read_lines(file)]
        # A host would run these itself.
        plain = [row["query"] for row in rows if not row["skill_loaded"] and row["query"][0] not in "/!"]
        chance = random.Random(seed)
        start = chance.randrange(len(plain) - TURNS)
        turns = [Turn(prompt, None) for prompt in plain[start : start + TURNS - len(NEEDING)]]
        for place, case in zip(NEEDING, chance.sample(self.cases, len(NEEDING)), strict=True):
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


def find_and_load(agent: Agent, skill: Json) -> list[Step]:
    """Searches in mid-turn and loads the result, using only commands and paths that the request shows."""

    def command(request: Request) -> str:
        return shown(r"`([^`\n]*skillroute[^`\n]*) find ", request)

    def find(request: Request) -> Call:
        return agent.shell(f"{command(request)} find {shlex.quote(' '.join(skill['description'].split()[:12]))}")

    def load(request: Request) -> Call | None:
        if not is_described(skill, request.text):
            return None
        if agent.name == "hermes":
            return Call("skill_view", {"name": skill["id"]})
        if agent.name == "claude-code":
            return Call("Skill", {"skill": skill["id"]})
        if agent.name == "opencode":
            return Call("skill", {"name": skill["id"]})
        if agent.name in ("pi", "openclaw"):
            place = shown(rf"<location>(.*)</location> (?:.*,)?{re.escape(skill['id'])}[,\n]", request)
            return Call("read", {"path": place.replace("NAME", skill["id"])})
        return agent.shell(f"{command(request)} load {skill['id']}")

    return [find, load]


def delegate(agent: Agent, task: str) -> list[Step]:
    """Hands `task` to a subagent. The requests after the first are the subagent's, and then the parent's again."""
    calls = {
        # The subagent runs in the background, and may take one of the steps that keep its parent waiting.
        "hermes": [Call("delegate_task", {"goal": task}), agent.shell("sleep 5"), agent.shell("sleep 5")],
        "claude-code": [Call("Agent", {"description": "A task", "prompt": task, "run_in_background": False})],
        "codex": [
            Call("spawn_agent", {"task_name": "task", "message": task, "fork_turns": "none"}, "collaboration"),
            agent.shell("sleep 5"),
        ],
        "gemini": [
            Call("invoke_agent", {"agent_name": "generalist", "prompt": task}),
            Call("complete_task", {"result": {"response": "Done."}}),
        ],
        "opencode": [Call("task", {"description": "A task", "prompt": task, "subagent_type": "general"})],
        "openclaw": [
            Call("tool_call", {"id": "sessions_spawn", "args": {"task": task}}),
            agent.shell("sleep 9"),
            agent.shell("sleep 9"),
        ],
    }
    return [always(call) for call in calls[agent.name]]


def always(call: Call) -> Step:
    return lambda _: call
