"""What a conversation's calls to the model cost with a prompt cache. A token is four bytes."""

import json
from dataclasses import dataclass
from typing import Literal, Protocol

READ, WRITE = 0.1, 1.25


@dataclass
class Call:
    """What the model reads of the tools array, and the bytes about tools that have joined the messages."""

    array: str
    added: int = 0
    # A prompt, a search, or the result of a tool.
    follows: Literal["prompt", "search", "result"] = "prompt"


class Agent(Protocol):
    """One conversation. `held` names the tools that its model can call."""

    held: set[str]

    def prompt(self, request: str) -> Call: ...
    def search(self, query: str) -> Call: ...


def compact(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def size(value: object) -> int:
    return len(compact(value).encode())


def price(calls: list[Call], system: int, each_turn: int) -> float:
    """In fresh tokens. The array heads the prompt, so when it changes nothing is read from the cache."""
    total, cached, messages, array = 0.0, 0.0, 0.0, None
    for call in calls:
        messages += call.added / 4 + (each_turn if call.follows == "prompt" else 0)
        sent, cached = size(call.array) / 4 + system + messages, cached if call.array == array else 0
        total += READ * cached + WRITE * (sent - cached)
        cached, array = sent, call.array
    return total
