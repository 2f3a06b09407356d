"""Measures `install --tools`: one server with many tools, first direct and then behind the gateway."""

from __future__ import annotations

import json
import sys
from pathlib import Path

from agent import Agent, append, merge_json
from agents import Codex
from mock_model import Call, Json, Request
from scenario import always
from wiring import install

QUESTION = "Who am I on GitHub?"


def add_server(agent: Agent, tools: Path) -> None:
    """Nobody is there to answer a permission prompt, so the user has allowed the server's tools."""
    arguments = [str(Path(__file__).with_name("tool_server.py").resolve()), str(tools)]
    server = {"command": sys.executable, "args": arguments}
    if agent.name == "hermes":
        append(agent.home / ".hermes/config.yaml", f"mcp_servers:\n  github: {json.dumps(server)}\n")
    elif agent.name == "claude-code":
        merge_json(agent.home / ".claude.json", {"mcpServers": {"github": server}})
        allowed = {"defaultMode": "default", "allow": ["mcp__github", "mcp__skillroute"]}
        merge_json(agent.home / ".claude/settings.json", {"permissions": allowed})
    elif agent.name == "codex":
        lines = [f"{key} = {json.dumps(value)}" for key, value in server.items()]
        lines += ["required = true", 'default_tools_approval_mode = "approve"']
        append(agent.home / ".codex/config.toml", "\n".join(["\n[mcp_servers.github]", *lines, ""]))
    elif agent.name == "pi":
        merge_json(agent.home / ".pi/agent/mcp.json", {"mcpServers": {"github": server}})
    elif agent.name == "opencode":
        local = {"type": "local", "command": [sys.executable, *arguments]}
        merge_json(agent.home / ".config/opencode/opencode.json", {"mcp": {"github": local}})
    elif agent.name == "openclaw":
        merge_json(agent.home / ".openclaw/openclaw.json", {"mcp": {"servers": {"github": server}}})
    else:
        merge_json(agent.home / ".gemini/settings.json", {"mcpServers": {"github": {**server, "trust": True}}})


def prefix(agent: Agent, server: str) -> str:
    unusual = {"gemini": f"mcp_{server}_", "opencode": f"{server}_", "openclaw": f"{server}__"}
    return unusual.get(agent.name, f"mcp__{server}__")


def bridge_call(agent: Agent, tool: str, arguments: Json) -> Call:
    if agent.name == "codex":
        return Codex.script(prefix(agent, "skillroute") + tool, arguments)
    if agent.name == "openclaw":
        return Call("tool_call", {"id": prefix(agent, "skillroute") + tool, "args": arguments})
    return Call(prefix(agent, "skillroute") + tool, arguments)


def schema_bytes(request: Request, start: str) -> int:
    """Of the tools whose names begin with `start`. A host that defers them sends none."""
    tools = [tool for group in request.tools for tool in group.get("functionDeclarations", [group])]
    chosen = (tool for tool in tools if tool.get("function", tool).get("name", "").startswith(start))
    return sum(len(json.dumps(tool, ensure_ascii=False, separators=(",", ":")).encode()) + 1 for tool in chosen)


def measure_gateway(agent: Agent, tools: Path) -> Json:
    """Both requests are made with the hook installed, so that the difference is the gateway's alone."""
    add_server(agent, tools)
    install(agent)
    native = agent.turn(QUESTION)[0]
    install(agent, "--tools")
    agent.started = False
    steps = [
        bridge_call(agent, "search", {"query": "details of the authenticated GitHub user", "kind": "tool"}),
        bridge_call(agent, "call", {"id": "github/get_me", "arguments": {}}),
    ]
    routed = agent.turn(QUESTION, [always(call) for call in steps])
    agent.stop()
    return {
        "native_bytes": len(native.raw),
        "native_schema_bytes": schema_bytes(native, prefix(agent, "github")),
        "routed_bytes": len(routed[0].raw),
        "bridge_bytes": schema_bytes(routed[0], prefix(agent, "skillroute")),
        "search_found_it": "github/get_me" in routed[1].text,
        "call_went_through": "upstream ran get_me" in routed[-1].text,
    }
