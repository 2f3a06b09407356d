"""Installs the router into a host as a user would, and reads back what it recorded."""

from __future__ import annotations

import json
import re
import subprocess
from pathlib import Path

from agent import Agent
from mock_model import Json


def router(agent: Agent, *arguments: str, stdin: str = "") -> str:
    return agent.run(["skillroute", *arguments], stdin)


def install(agent: Agent, *options: str) -> str:
    said = router(agent, "install", agent.host, "--yes", *options)
    if agent.name == "codex":
        approve_hooks(agent)
        said = router(agent, "install", agent.host, "--yes", *options)
    agent.stop()
    return said


def expected_saving(said: str) -> int:
    """The bytes a request that `install` promised, or 0 where it promised none."""
    promise = re.search(r"Estimated saving: ([\d,]+) bytes", said)
    return int(promise[1].replace(",", "")) if promise else 0


def is_fair(expected: int, saved: float, request_bytes: float) -> bool:
    """Whether an estimate has the right sign, and is off by no more than a tenth of the request."""
    return (expected > 0) == (saved > 0) and abs(expected - max(saved, 0)) <= request_bytes / 10


def approve_hooks(agent: Agent) -> None:
    """Does what a user does in Codex's /hooks screen, through the same requests to the same program."""
    if agent.name != "codex":
        return
    command = [agent.executable, "app-server"]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, env=agent.env, cwd=agent.work, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
    ) as server:

        def ask(method: str, params: Json) -> Json:
            assert server.stdin and server.stdout
            print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True)
            replies = map(json.loads, server.stdout)
            result: Json = next(reply for reply in replies if reply.get("id") == method)["result"]
            return result

        ask("initialize", {"clientInfo": {"name": "benchmark", "version": "1"}})
        hooks = ask("hooks/list", {"cwds": [str(agent.work)]})["data"][0]["hooks"]
        state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
        ask("config/batchWrite", {"edits": [{"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}]})


def ledger(agent: Agent) -> list[Json]:
    files: list[Path] = sorted(agent.home.glob(".local/share/skillroute/ledger*.jsonl"))
    return [json.loads(line) for file in files for line in file.read_text(encoding="utf-8").splitlines()]
