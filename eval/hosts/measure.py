"""The measurements on one host, all taken from the requests that the mock received."""

from __future__ import annotations

import json
import shlex
from collections.abc import Callable
from dataclasses import dataclass

from agents import Agent
from mock_model import Json, Request
from scenario import Library, Turn, delegate, find_and_load, is_described, is_loaded
from wiring import install, ledger, router

NewAgent = Callable[[str], Agent]


@dataclass
class Run:
    """One conversation: the first request of each turn."""

    agent: Agent
    turns: list[Turn]
    requests: list[Request]

    @classmethod
    def hold(cls, agent: Agent, turns: list[Turn]) -> Run:
        return cls(agent, turns, [agent.turn(turn.prompt)[0] for turn in turns])

    def keep(self) -> None:
        for number, request in enumerate(self.requests, 1):
            (self.agent.home.parent / f"request-{number:02}.json").write_bytes(request.raw)

    @property
    def sizes(self) -> list[int]:
        return [len(request.raw) for request in self.requests]

    @property
    def described(self) -> int:
        pairs = zip(self.turns, self.requests, strict=True)
        return sum(is_described(turn.needed, request.text) for turn, request in pairs if turn.needed)

    @property
    def stable(self) -> bool:
        return len({json.dumps(self.agent.fixed_part(request.body)) for request in self.requests}) == 1


def listing_bytes(agent: Agent, request: Request) -> int:
    """The native listing as it travels, with Gemini's `activate_skill` tool, which repeats every name."""
    tools = [tool for group in request.body["tools"] for tool in group.get("functionDeclarations", [])]
    parts = [agent.listing(request), *(tool for tool in tools if tool["name"] == "activate_skill")]
    if not parts[0]:
        raise RuntimeError(f"found no skill listing in {agent.name}'s request")
    return sum(len(json.dumps(part, ensure_ascii=False, separators=(",", ":")).encode()) for part in parts)


def compare(native: Run, routed: Run) -> Json:
    """Only the router differs between the runs, so every byte of difference is charged to it as skill-related."""
    listed = sum(listing_bytes(native.agent, request) for request in native.requests)
    return {
        "whole_bytes": {"native": sum(native.sizes), "routed": sum(routed.sizes)},
        "skill_bytes": {"native": listed, "routed": listed + sum(routed.sizes) - sum(native.sizes)},
        "requests_that_grew": sum(after > before for before, after in zip(native.sizes, routed.sizes, strict=True)),
        "needed_described": {"native": native.described, "routed": routed.described},
        "stable_prefix": {"native": native.stable, "routed": routed.stable},
    }


def unseen_skill(library: Library, request: Request) -> Json:
    """The last skill whose description the model has not been shown."""
    text = request.text
    return next(skill for skill in reversed(library.skills) if not is_described(skill, text))


def reaches_in_mid_turn(agent: Agent, skill: Json) -> Json:
    """Hosts run here with nobody to ask, so a command that needs permission fails."""
    requests = agent.turn("Carry on.", find_and_load(agent, skill))
    loads = [record for record in ledger(agent) if record.get("type") == "load"]
    return {
        "loaded": not is_described(skill, requests[0].text) and is_loaded(skill, requests[-1]),
        "in_ledger": any(record.get("id") == skill["id"] for record in loads),
    }


def subagent_sees(agent: Agent, skill: Json) -> bool:
    """A subagent's request holds its task, and none of the parent's prompts."""
    agent.started = False
    prompt = "Go ahead, please."
    requests = agent.turn(prompt, delegate(agent, f"Help me with the {skill['id']} skill."))
    return any(prompt not in request.text and is_described(skill, request.text) for request in requests)


def hook_recall(agent: Agent, library: Library, hook: list[str]) -> Json:
    """Gives every case to the installed hook, each as the first prompt of a conversation."""
    named = described = largest = 0
    for number, case in enumerate(library.cases):
        assert case.needed
        payload: Json = {"session_id": f"case-{number}", "cwd": str(agent.work)}
        payload |= {"extra": {"user_message": case.prompt}} if agent.name == "hermes" else {"prompt": case.prompt}
        reply = json.loads(agent.run(hook, json.dumps(payload)))
        text = reply.get("context") or reply.get("hookSpecificOutput", {}).get("additionalContext", "")
        named += case.needed["id"] in text.replace(",", " ").replace(": ", " ").split()
        described += is_described(case.needed, text)
        largest = max(largest, len(text.encode()))
    return {"cases": len(library.cases), "named": named, "described": described, "largest_bytes": largest}


def shadow_is_native(agent: Agent, library: Library, native: Run) -> bool:
    """Sizes are compared, since two runs differ in their ids and times."""
    agent.add_skills(library.skills)
    install(agent, "--shadow")
    request = agent.turn(native.turns[0].prompt)[0]
    return len(request.raw) == native.sizes[0] and any(record.get("shadow") for record in ledger(agent))


def measure(new_agent: NewAgent, library: Library, seed: int) -> Json:
    runs = {}
    # The labels have one length, so that the paths in both runs do.
    for label in ("native", "routed"):
        agent = new_agent(label)
        agent.add_skills(library.skills)
        if label == "routed":
            install(agent)
        runs[label] = Run.hold(agent, library.conversation(seed))
        runs[label].keep()
    result = compare(runs["native"], runs["routed"])
    result["stats"] = json.loads(router(agent, "stats", "--json"))["hosts"][agent.name]
    skill = unseen_skill(library, runs["routed"].requests[-1])
    result["mid_turn"] = reaches_in_mid_turn(agent, skill)
    # Ten turns and the one above, in which the only load was of a skill that had not been offered.
    said = router(agent, "install", agent.name, "--dry-run")
    result["replayed"] = "Replayed 11 prompts in 1 conversation" in said and " of 1 loaded skill " in said
    result["subagent_offered"] = subagent_sees(agent, skill)
    result["hook"] = hook_recall(agent, library, shlex.split(f"skillroute hook {agent.name}"))
    result["shadow_is_native"] = shadow_is_native(new_agent("shadow"), library, runs["native"])
    return result
