"""Measures `install --tools`: one server with many tools, first direct and then behind the gateway."""

from __future__ import annotations

import json
import sys
from pathlib import Path

from agents import Agent
from mock_model import Call, Json, Request
from scenario import always
from wiring import install


def add_server(agent: Agent, tools: Path) -> None:
    server = {
        "command": sys.executable,
        "args": [str(Path(__file__).with_name("tool_server.py").resolve()), str(tools)],
    }
    if agent.name == "hermes":
        with (agent.home / ".hermes/config.yaml").open("a", encoding="utf-8") as settings:
            settings.write(f"mcp_servers:\n  github: {json.dumps(server)}\n")
        return
    path = agent.home / ".gemini/settings.json"
    servers = {"mcpServers": {"github": {**server, "trust": True}}}
    path.write_text(json.dumps(json.loads(path.read_text(encoding="utf-8")) | servers, indent=2), encoding="utf-8")


def schema_bytes(request: Request, prefix: str) -> int:
    groups = request.body["tools"]
    tools = [tool for group in groups for tool in group.get("functionDeclarations", [group])]
    chosen = [tool for tool in tools if tool.get("function", tool)["name"].startswith(prefix)]
    return len(json.dumps(chosen, ensure_ascii=False, separators=(",", ":")).encode())


def measure_gateway(agent: Agent, tools: Path) -> Json:
    """Both requests are made with the hook installed, so that the difference is the gateway's alone."""
    add_server(agent, tools)
    install(agent)
    prefix = "mcp__{}__" if agent.name == "hermes" else "mcp_{}_"
    native = agent.turn("Who am I on GitHub?")[0]
    install(agent, "--tools")
    agent.started = False
    bridge = prefix.format("skillroute")
    steps = [
        Call(bridge + "search", {"query": "details of the authenticated GitHub user", "kind": "tool"}),
        Call(bridge + "call", {"id": "github/get_me", "arguments": {}}),
    ]
    routed = agent.turn("Who am I on GitHub?", [always(call) for call in steps])
    return {
        "native_bytes": len(native.raw),
        "native_schema_bytes": schema_bytes(native, prefix.format("github")),
        "routed_bytes": len(routed[0].raw),
        "bridge_bytes": schema_bytes(routed[0], bridge),
        "search_found_it": "github/get_me" in routed[1].text,
        "call_went_through": "upstream ran get_me" in routed[-1].text,
    }
