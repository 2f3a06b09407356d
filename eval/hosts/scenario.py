"""What the benchmark says to a host, and what the mock does in reply."""

from __future__ import annotations

import json
import random
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from agents import Agent
from mock_model import Call, Json, Request, Step

# Written for this benchmark: the set itself has no request that needs nothing.
PLAIN_PROMPTS = [
    "What is the difference between a process and a thread?",
    "Rename the variable tmp to total in the function above.",
    "Thanks, that worked.",
    "Write a two-line commit message for what we just did.",
    "How many days are there between 3 March and 19 May?",
]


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

    def conversation(self, seed: int) -> list[Turn]:
        """Ten turns. Every other one, from the first, is a case drawn at random."""
        drawn = random.Random(seed).sample(self.cases, len(PLAIN_PROMPTS))
        return [turn for case, plain in zip(drawn, PLAIN_PROMPTS, strict=True) for turn in (case, Turn(plain, None))]


def read_lines(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def is_described(skill: Json, text: str) -> bool:
    """Whether the start of the description is there. Hermes itself shows only 57 characters."""
    start = " ".join(skill["description"].split())[:40]
    return start in " ".join(text.replace("&lt;", "<").replace("&gt;", ">").split())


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
        return agent.shell(f"{command(request)} load {skill['id']}")

    return [find, load]


def delegate(agent: Agent, task: str) -> list[Step]:
    """Hands `task` to a subagent. The requests after the first are the subagent's, and then the parent's again."""
    calls = {
        "hermes": [Call("delegate_task", {"goal": task})],
        "claude-code": [Call("Agent", {"description": "A task", "prompt": task, "run_in_background": False})],
        "codex": [Call("spawn_agent", {"message": task}, "multi_agent_v1"), agent.shell("sleep 3")],
        "gemini": [
            Call("invoke_agent", {"agent_name": "generalist", "prompt": task}),
            Call("complete_task", {"result": {"response": "Done."}}),
        ],
    }
    return [always(call) for call in calls[agent.name]]


def always(call: Call) -> Step:
    return lambda _: call
