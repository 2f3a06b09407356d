"""Measures what `--with-search` sends over whole conversations, on the tools of GitHub's MCP server.

A scripted model calls `search_tools` whenever the array lacks the tool that a turn needs: once by that tool's name, or
first in words and then, if that fails, by name. Every array, call and result is counted each time that it is sent.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any


@dataclass
class Turn:
    request: str
    tool: str = ""
    words: str = ""


@dataclass
class Tally:
    sent: int = 0
    searches: int = 0
    second_tries: int = 0
    tools: int = 0


def read_conversations(path: Path) -> dict[str, list[Turn]]:
    conversations: dict[str, list[Turn]] = {}
    turns: list[Turn] = []
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("== "):
            turns = conversations.setdefault(line[3:], [])
        elif line and not line.startswith("#"):
            turns.append(Turn(*line.split(" | ")))
    return conversations


def size(array: object) -> int:
    """As the command prints it."""
    return len(json.dumps(array, separators=(",", ":"), ensure_ascii=False).encode()) + 1


class Command:
    def __init__(self, binary: Path, index: str, api: str) -> None:
        self.binary, self.index, self.api = binary, index, api

    def run(self, *arguments: str) -> Any:
        command = [str(self.binary), *arguments, "--index", self.index, "--json"]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    def route(self, *arguments: str) -> Any:
        return self.run("route", *arguments, "--kind", "tool", "--format", self.api)


def converse(command: Command, name: str, turns: list[Turn], by_words: bool) -> Tally:
    tally, messages = Tally(), 0
    held: list[str] = []

    def call_model(answer: Any, array: object) -> None:
        assert set(held) <= set(answer.get("tool_ids", {}).values()), f"{name}: a tool has left the array"
        held[:] = answer.get("tool_ids", {}).values()
        tally.sent += size(array) + messages

    conversation = ("--conversation", f"{name} {by_words}")
    for turn in turns:
        answer = command.route(turn.request, "--with-search", *conversation)
        call_model(answer, json.loads(answer["text"]))
        for attempt, query in enumerate([turn.words, turn.tool] if by_words else [turn.tool]):
            if turn.tool and turn.tool not in held:
                answer = command.route(query, "--search-call", *conversation)
                messages += len(query.encode()) + len(answer["text"].encode())
                tally.searches += 1
                tally.second_tries += attempt
                call_model(answer, answer["tools"])
        assert not turn.tool or turn.tool in held, f"{name}: {turn.tool} was not reached"
    tally.tools = len(held)
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("shared", type=Path, metavar="SHARED")
    parser.add_argument("--conversations", type=Path, default=Path(__file__).with_name("held-out.txt"))
    parser.add_argument("--format", default="openai")
    options = parser.parse_args()
    conversations = read_conversations(options.conversations)
    with tempfile.TemporaryDirectory() as index:
        command = Command(options.binary.resolve(), index, options.format)
        command.run("build", str(options.shared / "corpus/tools/github-mcp-server.json"))
        shares: list[float] = []
        sent = 0
        for by_words in (False, True):
            print(f"\n{'searching in words' if by_words else 'searching by name':34}  bytes searches  again  tools")
            for name, turns in conversations.items():
                assert len(turns) == 20 and len({it.tool for it in turns} - {""}) == 6, f"{name} has another size"
                tally = converse(command, name, turns, by_words)
                full = command.route("zzzz", "--with-search", "--conversation", "full")
                sent += tally.sent + size(json.loads(full["text"]))
                shares.append(tally.sent / (len(turns) * full["cost"]["full_bytes"]))
                print(f"{name:34}{shares[-1]:7.1%}{tally.searches:9}{tally.second_tries:7}{tally.tools:7}")
            these = shares[-len(conversations) :]
            print(f"median {median(these):.1%}, worst {max(these):.1%}")
        charged = command.run("stats")["cost"]["total"]["charged"]["bytes"]
        print(f"\nsent {sent:,} bytes; `stats` charges {charged:,}")
    return int(sent != charged)


if __name__ == "__main__":
    sys.exit(main())
