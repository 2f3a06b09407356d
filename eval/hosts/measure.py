"""The measurements on one host, all taken from the requests that the mock received."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from agent import Agent, write
from mock_model import Call, Json, Request
from scenario import Library, Turn, always, delegate, is_described, unnamed
from wiring import expected_saving, install, ledger

NewAgent = Callable[[str], Agent]
# Gemini CLI cuts a command's output at 40,000 characters. This has 60,000.
LONG_SKILL = {
    "id": "long-voyage",
    "description": "Keep the log of a long voyage",
    "body": "".join(f"On day {day:04} write down the wind, the sea and the sky too.\n" for day in range(1_050)),
}


@dataclass
class Run:
    """One conversation: the first request of each turn."""

    agent: Agent
    turns: list[Turn]
    requests: list[Request]

    @classmethod
    def hold(cls, agent: Agent, turns: list[Turn], restart_at: int | None = None) -> Run:
        run = cls(agent, turns, [])
        for at, turn in enumerate(turns):
            if at == restart_at:
                agent.stop()
            run.requests.append(agent.turn(turn.prompt)[0])
        kept = {"prompts": [turn.prompt for turn in turns], "requests": [it.raw.decode() for it in run.requests]}
        write(agent.home.parent.with_suffix(".json"), json.dumps(kept))
        return run

    @classmethod
    def kept(cls, agent: Agent, turns: list[Turn]) -> Run | None:
        """The same conversation, if an earlier run left it beside this agent's folder."""
        file = agent.home.parent.with_suffix(".json")
        kept = json.loads(file.read_bytes()) if file.exists() else {}
        if kept.get("prompts") != [turn.prompt for turn in turns]:
            return None
        return cls(agent, turns, [Request(raw.encode()) for raw in kept["requests"]])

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


def schema_bytes(request: Request, starts: tuple[str, ...]) -> int:
    """Of the tools whose names begin so."""
    tools = [tool for group in request.tools for tool in group.get("functionDeclarations", [group])]
    chosen = (tool for tool in tools if tool.get("function", tool).get("name", "").startswith(starts))
    return sum(len(json.dumps(tool, ensure_ascii=False, separators=(",", ":")).encode()) + 1 for tool in chosen)


def listing_bytes(agent: Agent, request: Request) -> int:
    """The native listing as it travels, with Gemini's `activate_skill` tool, which repeats every name."""
    tools = [tool for group in request.tools for tool in group.get("functionDeclarations", [])]
    parts = [agent.listing(request), *(tool for tool in tools if tool["name"] == "activate_skill")]
    if not parts[0]:
        raise RuntimeError(f"found no skill listing in {agent.name}'s request")
    return sum(len(json.dumps(part, ensure_ascii=False, separators=(",", ":")).encode()) for part in parts)


def other_tools(agent: Agent, request: Request) -> int:
    """The bytes of the schemas that an install changes for another reason than the skills.

    Hermes defers servers' tools. Gemini CLI has its shell tool in any terminal, and here only once a rule allows it.
    """
    return schema_bytes(request, {"hermes": ("mcp__", "tool_"), "gemini": ("run_shell_command",)}.get(agent.name, ()))


def compare(native: Run, routed: Run) -> Json:
    """Only the install differs between the runs, so every other byte of difference is charged to the skills."""
    before, after = (sum(len(it.raw) - other_tools(run.agent, it) for it in run.requests) for run in (native, routed))
    listed = sum(listing_bytes(native.agent, request) for request in native.requests)
    return {
        "whole_bytes": {"native": sum(native.sizes), "routed": sum(routed.sizes)},
        "skill_bytes": {"native": listed, "routed": listed + after - before},
        "requests_that_grew": sum(after > before for before, after in zip(native.sizes, routed.sizes, strict=True)),
        "needed_described": {"native": native.described, "routed": routed.described},
        "stable_prefix": {"native": native.stable, "routed": routed.stable},
    }


def survives_compaction(agent: Agent, names: list[str]) -> bool:
    agent.compact()
    request = agent.turn("Carry on.")[0]
    if agent.summary_mark not in request.text:
        raise RuntimeError(f"{agent.name} did not compact its history")
    return not unnamed(names, request)


def reaches_subagent(agent: Agent, names: list[str]) -> bool:
    """A subagent's request holds its task, and none of the parent's prompts."""
    agent.started = False
    prompt = "Go ahead, please."
    requests = agent.turn(prompt, delegate(agent, "Count the files here."))
    return any(prompt not in request.text and not unnamed(names, request) for request in requests)


def long_skill_arrives_whole(agent: Agent) -> bool:
    agent.started = False
    requests = agent.turn("Carry on.", [always(Call("activate_skill", {"name": LONG_SKILL["id"]}))])
    return all(line in requests[-1].text for line in LONG_SKILL["body"].splitlines())


def files_of(agent: Agent) -> dict[Path, bytes]:
    """Without the index folder, which `uninstall` keeps."""
    files = (path for path in agent.home.rglob("*") if path.is_file() and ".local/share" not in path.as_posix())
    return {path: path.read_bytes() for path in files}


def shadow_is_native(agent: Agent, native: Run) -> bool:
    """Sizes are compared, since two runs differ in their ids and times."""
    install(agent, "--shadow")
    request = agent.turn(native.turns[0].prompt)[0]
    agent.stop()
    return len(request.raw) == native.sizes[0] and any(record.get("shadow") for record in ledger(agent))


def measure(new_agent: NewAgent, library: Library, turns: list[Turn]) -> Json:
    # The labels have one length, so that the paths in both runs do.
    plain, agent = new_agent("native"), new_agent("routed")
    native = Run.kept(plain, turns) or Run.hold(plain, turns)
    plain.stop()
    expected = expected_saving(install(agent, "--tools"))
    routed = Run.hold(agent, turns, restart_at=len(turns) // 2)
    names = [skill["id"] for skill in library.skills]
    result: Json = compare(native, routed) | {"expected_saving": expected}
    result["requests_with_every_name"] = sum(not unnamed(names, request) for request in routed.requests)
    result["after_compaction"] = survives_compaction(agent, names)
    # pi has no subagents.
    if agent.name != "pi":
        result["in_subagent"] = reaches_subagent(agent, names)
    if agent.name == "gemini":
        agent.add_skills([LONG_SKILL])
        install(agent)
        result["long_skill_whole"] = long_skill_arrives_whole(agent)
    agent.stop()
    result["shadow_is_native"] = shadow_is_native(new_agent("shadow"), native)
    return result
