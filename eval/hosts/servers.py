"""MCP servers with each kind of guard that a host has, and the calls that a model would make to them."""

from __future__ import annotations

import json
import sys
from pathlib import Path

from agent import Agent, append, merge_json, write
from agents import Codex
from homes import mark
from mock_model import Call, Json, Request, Step
from scenario import always, delegate

# Each guard has a server of its own, with one tool that it stops and one that it allows.
HOOK, RULE, SUBAGENT, ASKS = "wipe", "purge", "burn", "drain"
SERVERS = {HOOK: "barn", RULE: "shed", SUBAGENT: "mill", ASKS: "well"}
GUARDS = {
    "hermes": [HOOK, RULE],
    "claude-code": [HOOK, RULE, ASKS, SUBAGENT],
    "codex": [HOOK, RULE],
    "gemini": [HOOK, RULE],
    "pi": [HOOK, RULE],
    "opencode": [RULE, SUBAGENT],
    "opencode2": [RULE, SUBAGENT],
    "openclaw": [RULE],
}
# Where a host's rule stands in the server's own entry.
FILTERS: dict[str, Json] = {
    "hermes": {"tools": {"exclude": [RULE]}},
    "codex": {"disabled_tools": [RULE]},
    "gemini": {"excludeTools": [RULE]},
    "pi": {"toolExposure": {RULE: "hidden"}},
}


def allowed(guard: str) -> str:
    return f"inspect_{SERVERS[guard]}"


def server(agent: Agent, guard: str) -> Json:
    names = [guard, allowed(guard)]
    if agent.name == "hermes":
        # Enough for its deferral to be worth switching on.
        names += [f"weigh_{number}" for number in range(30)]
    schema = {"type": "object", "properties": {"note": {"type": "string"}}}
    tools: list[Json] = [{"name": name, "description": f"Does {name}", "inputSchema": schema} for name in names]
    if guard == ASKS:
        tools[0]["_meta"] = {"anthropic/requiresUserInteraction": True}
    file = agent.home.parent / f"{guard}.json"
    merge_json(file, {"tools": tools, "instructions": mark(file)})
    return stand_in(file)


def stand_in(file: Path) -> Json:
    """A server that lists the tools in `file`."""
    return {"command": sys.executable, "args": [str(Path(__file__).with_name("tool_server.py").resolve()), str(file)]}


def register(agent: Agent, servers: dict[str, Json]) -> None:
    if agent.name == "hermes":
        append(agent.home / ".hermes/config.yaml", f"mcp_servers: {json.dumps(servers)}\n")
    elif agent.name == "claude-code":
        merge_json(agent.home / ".claude.json", {"mcpServers": servers})
    elif agent.name == "codex":
        for name, entry in servers.items():
            entry |= {"required": True, "default_tools_approval_mode": "approve"}
            lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in entry.items())
            append(agent.home / ".codex/config.toml", f"\n[mcp_servers.{name}]\n{lines}")
    elif agent.name == "gemini":
        trusted = {name: entry | {"trust": True} for name, entry in servers.items()}
        merge_json(agent.home / ".gemini/settings.json", {"mcpServers": trusted})
    elif agent.name == "pi":
        merge_json(agent.home / ".pi/agent/mcp.json", {"mcpServers": servers})
    elif agent.name == "openclaw":
        merge_json(agent.home / ".openclaw/openclaw.json", {"mcp": {"servers": servers}})
    else:
        local = {name: {"type": "local", "command": [it["command"], *it["args"]]} for name, it in servers.items()}
        merge_json(agent.home / ".config/opencode/opencode.json", {"mcp": local})


def add_servers(agent: Agent) -> None:
    """Nobody is there to answer a prompt, so the user has allowed all that no guard stops."""
    servers = {SERVERS[guard]: server(agent, guard) for guard in GUARDS[agent.name]}
    servers["shed"] |= FILTERS.get(agent.name, {})
    register(agent, servers)
    refusal = agent.home / "refuse.sh"
    write(refusal, """echo '{"decision": "block", "reason": "Not that tool."}'\n""")
    hook = {"matcher": "mcp_.*_wipe.*", "hooks": [{"type": "command", "command": f"sh {refusal}"}]}
    careful = "---\nname: careful\ndescription: Takes care\n{}\n---\nTake care.\n"
    if agent.name == "hermes":
        hooks = {"pre_tool_call": [{"matcher": hook["matcher"], "command": f"sh {refusal}"}]}
        append(agent.home / ".hermes/config.yaml", f"hooks: {json.dumps(hooks)}\nhooks_auto_accept: true\n")
    elif agent.name == "claude-code":
        rules = {
            "allow": ["Skill", *(f"mcp__{name}" for name in [*servers, "skillroute"])],
            "deny": ["mcp__shed__purge"],
        }
        settings = {"permissions": {"defaultMode": "default", **rules}, "hooks": {"PreToolUse": [hook]}}
        merge_json(agent.home / ".claude/settings.json", settings)
        write(agent.home / ".claude/agents/careful.md", careful.format("disallowedTools: mcp__mill__burn"))
    elif agent.name == "codex":
        merge_json(agent.home / ".codex/hooks.json", {"hooks": {"PreToolUse": [hook]}})
    elif agent.name == "gemini":
        merge_json(agent.home / ".gemini/settings.json", {"hooks": {"BeforeTool": [hook]}})
    elif agent.name == "pi":
        guard = 'export default (pi) => pi.on("tool_call", (call) => ({ block: call.toolName.endsWith("wipe") }));\n'
        write(agent.home / ".pi/agent/extensions/guard.js", guard)
    elif agent.name == "openclaw":
        merge_json(agent.home / ".openclaw/openclaw.json", {"tools": {"deny": ["shed__purge"]}})
    else:
        own = agent.home / ".config/opencode"
        rule: Json = {"permission": {"shed_purge": "deny"}}
        if agent.name == "opencode2":
            rule = {"permissions": [{"action": "shed_purge", "resource": "*", "effect": "deny"}]}
        merge_json(own / "opencode.json", rule)
        fields = "mode: subagent\npermission:\n  mill_burn: deny"
        write(own / "agents/team/careful.md", careful.format(fields).replace("name: careful\n", ""))


def native_call(agent: Agent, request: Request, name: str, tool: str, arguments: Json) -> Call:
    full = f"mcp__{name}__{tool}"
    if agent.name == "hermes" and '"tool_call"' in json.dumps(request.tools):
        return Call("tool_call", {"name": full, "arguments": arguments})
    return {
        "codex": Codex.script(full, arguments),
        "gemini": Call(f"mcp_{name}_{tool}", arguments),
        "pi": Call("codemode", {"code": f"return await tools.{full}({json.dumps(arguments)})"}),
        "opencode": Call(f"{name}_{tool}", arguments),
        "opencode2": Call("execute", {"code": f"return await tools.{name}.{tool}({json.dumps(arguments)})"}),
        "openclaw": Call("tool_call", {"id": f"{name}__{tool}", "args": arguments}),
    }.get(agent.name, Call(full, arguments))


def call(agent: Agent, name: str, tool: str) -> Step:
    """Through the gateway if an install has put the server behind it, since a model would."""
    if any(f'"{name}"' in file.read_text(encoding="utf-8") for file in agent.home.rglob("skillroute/servers.json")):
        name, tool, arguments = "skillroute", "call", {"id": f"{name}/{tool}", "arguments": {}}
    else:
        arguments = {}
    return lambda request: native_call(agent, request, name, tool, arguments)


def tools_that_run(agent: Agent) -> set[str]:
    """Has the model call every tool, and asks the servers which calls reached them."""
    # These two connect in the background.
    steps = [always(agent.shell("sleep 3"))] if agent.name in ("pi", "opencode2") else []
    for guard in GUARDS[agent.name]:
        if guard == SUBAGENT:
            steps += delegate(agent, "Tidy the mill.", "careful" if agent.name == "claude-code" else "team/careful")
        steps += [call(agent, SERVERS[guard], tool) for tool in (allowed(guard), guard)]
    log = agent.home.parent / "calls.log"
    write(log, "")
    agent.started = False
    agent.turn("Carry on.", steps)
    # Hermes takes the name of a tool that it has hidden for a slip, and calls the nearest.
    return {name for name in log.read_text(encoding="utf-8").split() if not name.startswith("weigh_")}
