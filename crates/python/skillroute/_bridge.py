"""What the frameworks' adapters share.

They translate where the framework meets its model. The model sees `search_tools`, `call_tool` and the pinned tools. The
framework sees calls of the real tools, so its approvals, guards, validation and traces work as before.

Hints are not stored in the framework's history. They follow from it, so any process that is given the same history
sends the same bytes.
"""

from __future__ import annotations

import copy
import hashlib
import json
import threading
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar, Union

from ._definitions import definitions
from ._errors import InvalidInput
from ._results import Tools
from ._router import Router

SEARCH_TOOLS, CALL_TOOL = OURS = ("search_tools", "call_tool")
ROUTERS_KEPT, CHATS_KEPT, REPLIES_KEPT = 16, 1024, 1024
# A user's words, or the name and arguments of a call that we answered.
Event = Union[str, tuple[str, object]]
K = TypeVar("K")
V = TypeVar("V")


def wrapped(name: str, arguments: object) -> dict[str, str]:
    """The arguments of `call_tool` for a call of a real tool."""
    return {"name": name, "arguments": _canonical(arguments)}


@dataclass
class Chat:
    """One conversation, as far as it has been followed."""

    router: Router
    tools: Tools
    # The digest of its events.
    key: str
    # One for each of the user's messages.
    hints: list[str] = field(default_factory=list)
    # The tools that the model does not see.
    hidden: set[str] = field(default_factory=set)

    @property
    def fixed(self) -> list[dict[str, Any]]:
        return [tool["function"] for tool in self.tools[: len(OURS)]]


class Bridge:
    def __init__(self, router: Router | None) -> None:
        self.router = Router(kind="tool") if router is None else router
        self._lock = threading.Lock()
        self._routers: dict[str, Router] = {}
        self._chats: dict[str, Chat] = {}
        self._replies: dict[tuple[str, str], tuple[str, bool]] = {}

    def follow(self, tools: Iterable[Any], events: Sequence[Event], is_prompt: bool, shown: object) -> Chat:
        """Catches up with a history before a model call. `shown` is the framework's `tool_choice`."""
        offered = [definition for tool in tools for definition in definitions(tool)]
        keys = [_digest("", json.dumps(offered, default=str))]
        for event in events:
            keys.append(_digest(keys[-1], event))
        # A new prompt is routed even if another conversation has had the same words.
        with self._lock:
            known = next((at for at in reversed(range(len(keys) - is_prompt)) if keys[at] in self._chats), None)
            chat = None if known is None else self._chats.pop(keys[known])
        router = chat.router if chat else self._router_of(keys[0], offered)
        chat = chat or Chat(router, router._tools("", "openai", True, uuid.uuid4().hex, unlogged=True), keys[0])
        for at in range(known or 0, len(events)):
            # What is gone through again was logged when it happened.
            event, unlogged = events[at], not is_prompt or at < len(events) - 1
            if isinstance(event, str):
                chat.tools = router._tools(event, "openai", True, chat.tools.conversation, unlogged=unlogged)
                chat.hints.append(chat.tools.hint)
            else:
                router._resolve(chat.tools, *event, unlogged=True)
        seen = {chat.tools.ids.get(tool["function"]["name"]) for tool in chat.tools}
        forced = shown if isinstance(shown, (list, tuple)) else [shown]
        names = (definition["function"]["name"] for definition in offered)
        chat.hidden, chat.key = {name for name in names if name not in seen and name not in forced}, keys[-1]
        self._keep(self._chats, chat.key, chat, CHATS_KEPT)
        return chat

    def translate(self, chat: Chat, call_id: str, name: str, arguments: object) -> tuple[str, Any] | None:
        """The real name and arguments of a call of `call_tool`. For any other call of ours, `reply` is made ready."""
        if name not in OURS:
            return None
        call = chat.router.resolve(chat.tools, name, arguments)
        if call.name is not None:
            return call.name, call.arguments
        self._keep(self._replies, (call_id, _canonical(arguments)), (call.reply, call.is_error), REPLIES_KEPT)
        with self._lock:
            self._chats.pop(chat.key, None)
        chat.key = _digest(chat.key, (name, arguments))
        self._keep(self._chats, chat.key, chat, CHATS_KEPT)
        return None

    def reply(self, call_id: str, arguments: object) -> tuple[str, bool]:
        """The result of a call that stayed ours, and whether it is an error."""
        with self._lock:
            return self._replies.get((call_id, _canonical(arguments)), ("Nothing was run. Make this call again.", True))

    def _router_of(self, key: str, offered: list[Any]) -> Router:
        """Holds what the agent offers now, so that a tool which is switched off is neither named nor found."""
        router = self._routers.get(key)
        if router is None:
            router = copy.copy(self.router)
            # The first router owns the private folder.
            router._native, router._origin = self.router._native.copy(), self.router
            ids = set(router.add(offered))
            router.remove([entry.id for entry in router.list() if entry.id not in ids])
        self._keep(self._routers, key, router, ROUTERS_KEPT)
        return router

    def _keep(self, kept: dict[K, V], key: K, value: V, most: int) -> None:
        with self._lock:
            kept.pop(key, None)
            kept[key] = value
            if len(kept) > most:
                del kept[next(iter(kept))]


def refuse_clash(names: Iterable[str]) -> None:
    """`names` are all of an agent's tools, with our two."""
    if sum(name in OURS for name in names) > len(OURS):
        raise InvalidInput("the agent has its own `search_tools` or `call_tool`, or is routed twice; rename that tool")


def _canonical(arguments: object) -> str:
    """Frameworks keep arguments as text or as a dict, and may turn one into the other."""
    try:
        return json.dumps(json.loads(arguments) if isinstance(arguments, str) else arguments, ensure_ascii=False)
    except (TypeError, ValueError):
        return str(arguments)


def _digest(before: str, event: Event) -> str:
    said = [event] if isinstance(event, str) else [event[0], _canonical(event[1])]
    return hashlib.sha256(json.dumps([before, said]).encode()).hexdigest()
