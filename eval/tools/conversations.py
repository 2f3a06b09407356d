"""Prices whole conversations with a prompt cache, on the tools of GitHub's MCP server, against sending every tool.

A scripted model searches whenever it lacks the tool that a turn needs: by that tool's name, or first in words and then,
if that fails, by name. A turn is one call to the model; each search is one more, and so is reading a tool's result.
What a call shares with the one before it is read from the cache, and the rest is written to it.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from bill import Agent, Call, compact, price, size

# The tokens of the system prompt, and those that each turn adds.
SIZES = [(2_000, 300), (5_000, 1_000), (20_000, 4_000)]
FORMATS = ["openai", "responses", "anthropic", "gemini", "bedrock"]


@dataclass
class Turn:
    request: str
    tool: str = ""
    words: str = ""


def read_conversations(path: Path) -> dict[str, list[Turn]]:
    conversations: dict[str, list[Turn]] = {}
    turns: list[Turn] = []
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("== "):
            turns = conversations.setdefault(line[3:], [])
        elif line and not line.startswith("#"):
            turns.append(Turn(*line.split(" | ")))
    return conversations


@dataclass
class Command:
    binary: Path
    index: str
    conversations: int = 0

    def run(self, *arguments: str) -> Any:
        command = [str(self.binary), *arguments, "--index", self.index, "--json"]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    def every_tool(self, api: str) -> Any:
        return json.loads(self.run("route", "--all", "--kind", "tool", "--format", api)["text"])


class Routed:
    """Judges by the bytes that the command prints, so it measures a release whose array grows too."""

    def __init__(self, command: Command, api: str, names: list[str]) -> None:
        command.conversations += 1
        self.flags = ("--kind", "tool", "--format", api, "--conversation", str(command.conversations))
        self.command, self.names = command, names
        self.held: set[str] = set()

    def prompt(self, request: str) -> Call:
        answer = self.command.run("route", request, "--with-search", *self.flags)
        return self.call(json.loads(answer["text"]), answer.get("hint", "") + compact(answer.get("messages", "")))

    def search(self, query: str) -> Call:
        answer = self.command.run("route", query, "--search-call", *self.flags)
        call = self.call(answer["tools"], answer["text"])
        return Call(call.array, call.added + size(query), "search")

    def call(self, array: list[Any], said: str) -> Call:
        seen = compact([tool for tool in array if not tool.get("defer_loading")])
        loaded = [tool for tool in array if tool.get("defer_loading") and f'"tool_name":"{tool["name"]}"' in said]
        read = seen + said + compact(loaded)
        self.held |= {name for name in self.names if f'"name":"{name}"' in read}
        return Call(seen, size(said) + sum(map(size, loaded)))


@dataclass
class Result:
    prices: list[float] = field(default_factory=lambda: [0.0] * len(SIZES))
    needs: int = 0
    first_searches: int = 0
    second_searches: int = 0
    unreached: int = 0
    changes: int = 0


def converse(agent: Agent, turns: list[Turn], by_words: bool, result: Result) -> None:
    calls: list[Call] = []
    for turn in turns:
        calls.append(agent.prompt(turn.request))
        for attempt, query in enumerate([turn.words, turn.tool] if by_words else [turn.tool]):
            if turn.tool and turn.tool not in agent.held:
                calls.append(agent.search(query))
                result.first_searches += attempt == 0
                result.second_searches += attempt == 1
        calls += [Call(calls[-1].array, follows="result")] * bool(turn.tool)
        result.unreached += bool(turn.tool) and turn.tool not in agent.held
    result.needs += len({turn.tool for turn in turns} - {""})
    result.changes += sum(one.array != other.array for one, other in zip(calls, calls[1:], strict=False))
    result.prices = [total + price(calls, *sizes) for total, sizes in zip(result.prices, SIZES, strict=True)]


def report(
    name: str, start: Callable[[], Agent], every_tool: object, chats: list[list[Turn]], by_words: bool
) -> Result:
    result, everything = Result(), Call(compact(every_tool))
    for turns in chats:
        converse(start(), turns, by_words, result)
    result_read = Call(everything.array, follows="result")
    plain = [[call for turn in turns for call in [everything, result_read][: 1 + bool(turn.tool)]] for turns in chats]
    full = [sum(price(calls, *sizes) for calls in plain) for sizes in SIZES]
    shares = "".join(f"{paid / whole:14.3f}" for paid, whole in zip(result.prices, full, strict=True))
    searches, found = result.first_searches, result.first_searches - result.second_searches
    first = f"{found}/{searches}" if by_words else "-"
    print(f"{name:34}{shares}{searches:7}/{result.needs}{first:>13}{result.unreached:11}{result.changes:9}")
    return result


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("data", type=Path, help="the folder that eval/data/make.py made")
    parser.add_argument("--conversations", type=Path, default=Path(__file__).with_name("held-out.txt"))
    parser.add_argument("--format", action="append", choices=FORMATS, help="default: all")
    parser.add_argument("--frameworks", action="store_true", help="their own searches too; needs requirements.txt")
    options = parser.parse_args()
    chats, failures = list(read_conversations(options.conversations).values()), 0
    with tempfile.TemporaryDirectory() as index:
        command = Command(options.binary.resolve(), index)
        command.run("build", str(options.data / "corpus/tools/github-mcp-server.json"))
        functions = command.every_tool("openai")
        names = [tool["function"]["name"] for tool in functions]
        columns = "".join(f"{f'{system}+{turn}':>14}" for system, turn in SIZES)
        for by_words in (False, True):
            title = "Searching in words" if by_words else "Searching by name"
            print(f"\n{title:34}{columns}  searched  first finds  unreached  changes")
            for api in options.format or FORMATS:
                result = report(api, partial(Routed, command, api, names), command.every_tool(api), chats, by_words)
                failures += result.unreached + result.changes
        if options.frameworks:
            from built_in import agents

            # Their models are told no names, so they have to begin with words.
            for name, start in agents(functions).items():
                report(name, start, functions, chats, by_words=True)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
