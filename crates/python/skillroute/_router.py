"""The router, with Python's conveniences around the native one."""

from __future__ import annotations

import builtins
import dataclasses
import datetime
import json
import logging
import os
import shutil
import tempfile
import uuid
import weakref
from collections.abc import Iterable, Mapping
from typing import Any

from . import _errors
from ._definitions import definitions
from ._errors import InvalidInput
from ._native import Native
from ._results import (
    Answer,
    BuildReport,
    Call,
    Candidate,
    EvalReport,
    Kind,
    Listed,
    Loaded,
    Stats,
    ToolFormat,
    Tools,
    typed,
)

LOG = logging.getLogger("skillroute")


class Router:
    """Routes requests among the skills, the tools or the memories of one agent.

    Keep one for the life of the agent. Threads may share it, and its calls release the interpreter's lock.
    """

    # For a copy, the router whose folder it uses.
    _origin: Router | None = None

    def __init__(
        self,
        entries: Iterable[Any] | None = None,
        *,
        kind: Kind = "skill",
        sources: Iterable[str | os.PathLike[str]] | str | os.PathLike[str] | None = None,
        index: str | os.PathLike[str] | None = None,
        settings: Mapping[str, Any] | None = None,
        model: str | os.PathLike[str] | None = None,
        ledger: bool = True,
        wording: tuple[str, str, str] | None = None,
    ) -> None:
        """Indexes `entries`, as `add` takes them, and `sources`: folders or files, whose changes are followed.

        `index` is a folder for the ledger, the conversations and the index of the sources. Given alone, it is opened as
        `skillroute build` left it. Without it a private folder is used, and removed with the router.

        `settings` has the keys of a `skillroute.toml`, and overrides the folder's. `model` is a sentence encoder that
        runs while indexing. `wording` is how your model loads, searches and lists, each a phrase that follows "with".
        """
        if not isinstance(settings or {}, Mapping):
            raise InvalidInput("`settings` must be a dict; a file of them goes in the `index` folder")
        self._native = Native(_private_folder(self) if index is None else os.path.expanduser(index))
        warnings = self._call(
            "open",
            # No command could reach a private folder, so its entries count as being in memory.
            entries=_entries(entries) if entries is not None else [] if index is None else None,
            kind=kind,
            sources=None if sources is None else [os.path.expanduser(path) for path in _several(sources or [])],
            settings=settings or {},
            model=model,
            ledger=ledger,
            wording=wording,
        )
        _log(warnings)

    def add(self, entries: Iterable[Any]) -> builtins.list[str]:
        """Adds entries, or replaces those with their ids, and returns the ids. On failure none is added.

        Each has an `id` or `name`, a `description`, and perhaps `keywords` and a `body`. A tool may have any API's
        shape, and a memory may be a plain string. Dicts, dataclasses and Pydantic models will do, and so will the
        tools of Pydantic AI, LangChain and the OpenAI Agents SDK.
        """
        return list(self._call("add", entries=_entries(entries)))

    def remove(self, ids: Iterable[str] | str) -> None:
        """Takes entries out of this router. A source's file is left as it is."""
        self._call("remove", ids=_several(ids))

    def build(self) -> BuildReport:
        """Indexes now, with exact token counts and the model, if any. Routing after a change needs no call to this."""
        return typed(BuildReport, self._call("build"))

    def startup(self, conversation: str | None = None) -> Answer:
        """The catalogue, for the system prompt. Naming a conversation makes it forget what it was offered."""
        return _answer(self._call("startup", conversation=_name(conversation)))

    def route(
        self,
        query: str,
        *,
        hint: bool = False,
        conversation: str | None = None,
        phase: str | None = None,
        scope: str | None = None,
        everything: bool = False,
    ) -> Answer:
        """A shortlist, or the full listing when it cannot tell. With `hint`, a few entries when it is sure, or no text.

        What a `conversation` was offered before is not repeated. `phase` names one in the settings, and `scope` the
        project that memories belong to. `everything` asks for the full listing, and logs that as a fallback.
        """
        names = {"conversation": _name(conversation), "phase": _name(phase), "scope": _name(scope)}
        return _answer(self._call("route", query=_query(query), hint=bool(hint), everything=bool(everything), **names))

    def tools(
        self,
        query: str,
        *,
        format: ToolFormat = "openai",
        with_search: bool = False,
        conversation: str | None = None,
        phase: str | None = None,
    ) -> Tools:
        """The tools array for a request, in one API's shape. A miss gives every tool that the API takes.

        With `with_search` it starts with `search_tools`, which names every tool, and is the same for a whole
        `conversation`. Add its `hint` to the user's message, send its `messages` after that, and give each of the
        model's calls to `resolve`.
        """
        conversation = _name(conversation) or (uuid.uuid4().hex if with_search else None)
        return self._tools(_query(query), format, bool(with_search), conversation, phase=_name(phase))

    def resolve(self, tools: Tools, name: str, arguments: object) -> Call:
        """Turns a model's call into the tool to run, or into the reply to a search or to a wrong call, and logs it.

        `tools` is the array that the model had, and `arguments` a dict or JSON text. A `tool_search_call` has the name
        `search_tools`. Tools that you appended to the array are unknown here, so look for them first.
        """
        return self._resolve(tools, name, arguments)

    def search_tools(self, tools: Tools, arguments: object) -> tuple[Any, Tools]:
        """The reply to a call of `search_tools`, as `resolve` gives it, and the array for the next model call."""
        return self.resolve(tools, "search_tools", arguments).reply, tools

    def _tools(
        self, query: str, format: ToolFormat, with_search: bool, conversation: str | None, **options: object
    ) -> Tools:
        messages, answer = self._call(
            "tools", query=query, format=format, with_search=with_search, conversation=conversation, **options
        )
        tools = Tools(json.loads(answer["text"]))
        tools.hint, tools.messages = answer.pop("hint", ""), json.loads(messages or "[]")
        tools.ids, tools.format, tools.conversation = answer.pop("tool_ids", {}), format, conversation
        tools.answer, tools.with_search = _answer(answer), with_search
        return tools

    def _resolve(self, tools: Tools, name: str, arguments: object, unlogged: bool = False) -> Call:
        if not isinstance(tools, Tools) or not tools.with_search:
            raise InvalidInput("pass the very array that `with_search=True` gave; add yours by `append`")
        text = arguments if isinstance(arguments, str) else _json(arguments)
        asked = {"format": tools.format, "conversation": _name(tools.conversation), "unlogged": unlogged}
        call = json.loads(self._call("resolve", name=name, query=text, **asked))
        _log(call.get("warnings", []))
        return Call(
            call.get("id"), call.get("name"), call.get("arguments"), call.get("content"), call.get("is_error", False)
        )

    def search(self, query: str, top: int = 10) -> builtins.list[Candidate]:
        """The bare ranking, for inspection: no cut, fallback, shadow or ledger."""
        return [typed(Candidate, found) for found in self._call("search", query=_query(query), top=max(int(top), 0))]

    def list(self) -> builtins.list[Listed]:
        """The full listing, which leaves out manual-only entries."""
        return [typed(Listed, entry) for entry in self._call("list")]

    def load(self, id: str, conversation: str | None = None) -> Loaded:
        """A whole entry. The ledger then knows that it was needed."""
        return typed(Loaded, self._call("load", id=id, conversation=_name(conversation)))

    def observe(self, reply: str, conversation: str) -> builtins.list[str]:
        """The ids of the memories that the agent's reply to a conversation's latest request drew on.

        In shadow the ledger keeps them, and nothing else of the reply, as evidence for `skillroute memory status`.
        """
        return list(self._call("observe", reply=reply, conversation=_name(conversation)))

    def evaluate(self, cases: Iterable[Any], *, hint: bool = False, with_search: bool = False) -> EvalReport:
        """Scores cases, each with a `query` and the ids that are `required`, as `skillroute eval` does."""
        report = self._call("evaluate", cases=_several(cases), hint=bool(hint), with_search=bool(with_search))
        return typed(EvalReport, report)

    def stats(self) -> Stats:
        """What the requests of this kind in the ledger have cost and saved."""
        return typed(Stats, self._call("stats"))

    def _call(self, call: str, **arguments: object) -> Any:
        reply = self._native.call(_json({"call": call, **arguments}))
        if "error" in reply:
            raise getattr(_errors, reply["error"])(reply["message"])
        return reply["done"]


def _query(query: object) -> str:
    if not isinstance(query, str):
        raise TypeError(f"the query must be a str, not {type(query).__name__}; pass the text of the user's message")
    return query


def _name(name: object) -> str | None:
    """A chat's id is often a number or a UUID."""
    return None if name in (None, "") else str(name)


def _log(warnings: list[str]) -> None:
    for warning in warnings:
        LOG.warning("%s", warning)


def _answer(fields: dict[str, Any]) -> Answer:
    _log(fields.get("warnings", []))
    return typed(Answer, fields)


def _entries(entries: Any) -> object:
    """A dict is one entry, or leads from ids to descriptions. The native router tells which."""
    return entries if isinstance(entries, Mapping) else [it for entry in _several(entries) for it in definitions(entry)]


def _several(items: Any) -> list[Any]:
    """One dict, string or path is not to be taken for its keys or its letters."""
    is_one = isinstance(items, (Mapping, str, os.PathLike)) or hasattr(items, "model_dump")
    return [items] if is_one or not isinstance(items, Iterable) else list(items)


def _json(value: object) -> str:
    try:
        return _ENCODER.encode(value)
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInput(f"{error}; use dicts, lists, strings and numbers") from None


def _plain(value: Any) -> object:
    if isinstance(value, type) and hasattr(value, "model_json_schema"):
        return value.model_json_schema()
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True, exclude_none=True)
    if hasattr(value, "to_dict"):
        return value.to_dict()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, (set, frozenset)):
        return sorted(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, datetime.date):
        return str(value)
    raise TypeError(f"a {type(value).__name__} cannot be written as JSON")


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_plain)


def _private_folder(owner: object) -> str:
    folder, maker = tempfile.mkdtemp(prefix="skillroute-"), os.getpid()

    def remove() -> None:
        # A forked worker that exits must leave it to the others.
        if os.getpid() == maker:
            shutil.rmtree(folder, ignore_errors=True)

    weakref.finalize(owner, remove)
    return folder
