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
NOTES_LOGGED = 10
# A dict of strings with none of these leads from ids to descriptions.
ENTRY_FIELDS = {"id", "name", "description", "text", "content", "memory", "type"}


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
        folder = _private_folder(self) if index is None else os.path.expanduser(index)
        in_memory = entries is not None or index is None
        paths = [os.path.expanduser(path) for path in _several(sources or [])]
        opened = None if sources is None and not in_memory else paths
        model = None if model is None else os.fspath(model)
        self._native = Native(folder, _json(kind), opened, _json(dict(settings or {})), model, ledger, wording)
        if in_memory:
            self.add([] if entries is None else entries)
        if opened is None and model is None:
            # Waits for the index, so that the first request does not fall back.
            self.search("")
            return
        notes = self.build().notes
        for note in notes[:NOTES_LOGGED]:
            LOG.warning("%s", note)
        if notes[NOTES_LOGGED:]:
            LOG.warning("%d more; `build().notes` has them all", len(notes) - NOTES_LOGGED)

    def add(self, entries: Iterable[Any]) -> builtins.list[str]:
        """Adds entries, or replaces those with their ids, and returns the ids. On failure none is added.

        Each has an `id` or `name`, a `description`, and perhaps `keywords` and a `body`. A tool may have any API's
        shape, and a memory may be a plain string. Dicts, dataclasses and Pydantic models will do, and so will the
        tools of Pydantic AI, LangChain and the OpenAI Agents SDK.
        """
        is_of_texts = isinstance(entries, Mapping) and all(isinstance(text, str) for text in entries.values())
        if isinstance(entries, Mapping) and is_of_texts and not ENTRY_FIELDS & set(entries):
            entries = [{"id": id, "description": text} for id, text in entries.items()]
        return self._native.add(_json([it for entry in _several(entries) for it in definitions(entry)]))

    def remove(self, ids: Iterable[str] | str) -> None:
        """Takes entries out of this router. A source's file is left as it is."""
        self._native.remove(_several(ids))

    def build(self) -> BuildReport:
        """Indexes now, with exact token counts and the model, if any. Routing after a change needs no call to this."""
        return typed(BuildReport, self._native.build())

    def startup(self, conversation: str | None = None) -> Answer:
        """The catalogue, for the system prompt. Naming a conversation makes it forget what it was offered."""
        return _answer(self._native.startup(_name(conversation)))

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
        asked = _asked(query, hint=hint, conversation=conversation, phase=phase, scope=scope, everything=everything)
        return _answer(self._native.route(asked))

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
        return self._tools(query, format, with_search, conversation, phase=phase)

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
        asked = _asked(query, with_search=with_search, conversation=conversation, **options)
        messages, answer = self._native.tools(asked, _json(format))
        tools = Tools(json.loads(answer["text"]))
        tools.hint, tools.messages = answer.pop("hint", ""), json.loads(messages or "[]")
        tools.ids, tools.format, tools.conversation = answer.pop("tool_ids", {}), format, conversation
        tools.answer, tools.with_search = _answer(answer), with_search
        return tools

    def _resolve(self, tools: Tools, name: str, arguments: object, unlogged: bool = False) -> Call:
        if not isinstance(tools, Tools) or not tools.with_search:
            raise InvalidInput("pass the very array that `with_search=True` gave; add yours by `append`")
        text = arguments if isinstance(arguments, str) else _json(arguments)
        asked = _asked(text, conversation=tools.conversation, unlogged=unlogged)
        call = json.loads(self._native.resolve(name, asked, _json(tools.format)))
        for warning in call.get("warnings", []):
            LOG.warning("%s", warning)
        return Call(
            call.get("id"), call.get("name"), call.get("arguments"), call.get("content"), call.get("is_error", False)
        )

    def search(self, query: str, top: int = 10) -> builtins.list[Candidate]:
        """The bare ranking, for inspection: no cut, fallback, shadow or ledger."""
        return [typed(Candidate, found) for found in self._native.search(query, max(top, 0))]

    def list(self) -> builtins.list[Listed]:
        """The full listing, which leaves out manual-only entries."""
        return [typed(Listed, entry) for entry in self._native.list()]

    def load(self, id: str, conversation: str | None = None) -> Loaded:
        """A whole entry. The ledger then knows that it was needed."""
        return typed(Loaded, self._native.load(id, _name(conversation)))

    def observe(self, reply: str, conversation: str) -> builtins.list[str]:
        """The ids of the memories that the agent's reply to a conversation's latest request drew on.

        In shadow the ledger keeps them, and nothing else of the reply, as evidence for `skillroute memory status`.
        """
        return self._native.observe(reply, _name(conversation) or "")

    def evaluate(self, cases: Iterable[Any], *, hint: bool = False, with_search: bool = False) -> EvalReport:
        """Scores cases, each with a `query` and the ids that are `required`, as `skillroute eval` does."""
        like = _asked("", hint=hint, with_search=with_search)
        return typed(EvalReport, self._native.evaluate(_json(_several(cases)), like))

    def stats(self) -> Stats:
        """What the requests of this kind in the ledger have cost and saved."""
        return typed(Stats, self._native.stats())


def _asked(query: str, **options: object) -> dict[str, object]:
    names, flags = ["conversation", "phase", "scope"], ["hint", "with_search", "everything", "unlogged"]
    if not isinstance(query, str):
        raise TypeError(f"the query must be a str, not {type(query).__name__}; pass the text of the user's message")
    named = {name: _name(options.get(name)) for name in names}
    return {"query": query, **named, **{flag: bool(options.get(flag)) for flag in flags}}


def _name(name: object) -> str | None:
    """A chat's id is often a number or a UUID."""
    return None if name in (None, "") else str(name)


def _answer(fields: dict[str, Any]) -> Answer:
    for warning in fields.get("warnings", []):
        LOG.warning("%s", warning)
    return typed(Answer, fields)


def _several(items: Any) -> list[Any]:
    """One dict, string or path is not to be taken for its keys or its letters."""
    is_one = isinstance(items, (Mapping, str, os.PathLike)) or hasattr(items, "model_dump")
    return [items] if is_one or not isinstance(items, Iterable) else list(items)


def _json(value: object) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, allow_nan=False, default=_plain)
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
    if isinstance(value, (datetime.date, os.PathLike)):
        return str(value)
    raise TypeError(f"a {type(value).__name__} cannot be written as JSON")


def _private_folder(owner: object) -> str:
    folder, maker = tempfile.mkdtemp(prefix="skillroute-"), os.getpid()

    def remove() -> None:
        # A forked worker that exits must leave it to the others.
        if os.getpid() == maker:
            shutil.rmtree(folder, ignore_errors=True)

    weakref.finalize(owner, remove)
    return folder
