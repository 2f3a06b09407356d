"""skillroute's plugin for Hermes Agent. `skillroute install hermes` writes this file, and `uninstall` removes it.

It puts the glosses of `catalogue.md` in the place of those skills' lines, leaves all other lines as they are, and
reports the bytes that it removed. Shortening needs no answer from the router, so the system prompt stays the same
whatever fails, and skill_view goes on loading every skill. Without that file, or if the listing is not as expected,
the request is left as it is.
"""

from __future__ import annotations

import importlib
import json
import logging
import os
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

TIMEOUT_SECONDS = 20
REMEMBERED_CONVERSATIONS = 256
SAVE_VARIABLE = "SKILLROUTE_SAVE_REQUEST"
SUMMARY_MARK = "[CONTEXT COMPACTION"
LISTING = re.compile(r"(?<=^<available_skills>\n).*?(?=^</available_skills>)", re.DOTALL | re.MULTILINE)
# A description may run over several lines, of which only the first is indented.
ENTRY_START = re.compile(r"^(?=    - \S|  [^\s-][^\n]*:)", re.MULTILINE)
CATALOGUE = re.compile(r"<skillroute>\n(.*)</skillroute>\n(\{.*\})", re.DOTALL)
SAMPLED_NAMES = 20
NAMES_ONLY = " [names only]: "
TOO_MANY = "too many to name here"
# The tools that can load a skill or a memory, each with what its arguments then hold.
WATCHED_TOOLS = {"skill_view": "", "skills_list": "", "terminal": " skills hermes ", "read_file": ".md"}
# Arguments for the provider's client, which may hold keys and are no part of the body.
CLIENT_ARGUMENTS = ("extra_headers", "extra_query", "timeout")

logger = logging.getLogger(__name__)


@dataclass
class Conversation:
    """Hermes freezes its listing for a conversation, and so do we."""

    lines: list[str] = field(default_factory=list)
    # The skills that the catalogue stands in for.
    names: list[str] = field(default_factory=list)
    reported: object = "nothing"


def read_catalogue(file: Path) -> Conversation:
    try:
        found = CATALOGUE.search(file.read_text(encoding="utf-8"))
        if found:
            return Conversation(found[1].splitlines(), [name for at in json.loads(found[2]).values() for name in at])
    except (OSError, ValueError, TypeError):
        pass
    return Conversation()


def read_listing(listing: str) -> list[tuple[str, list[str]]] | None:
    """Each category's line, with its skills' lines. None if it is not as expected."""
    before, *entries = ENTRY_START.split(listing)
    categories: list[tuple[str, list[str]]] = []
    for entry in entries:
        if not entry.startswith("    - "):
            categories.append((entry, []))
        elif categories:
            categories[-1][1].append(entry)
        else:
            return None
    is_filled = all(skills or NAMES_ONLY in heading for heading, skills in categories)
    return categories if categories and is_filled and not before.strip() else None


def shrink_listing(listing: str, catalogue: Conversation) -> str | None:
    categories = read_listing(listing)
    if categories is None:
        return None
    indexed = set(catalogue.names)
    glosses = {line[2:].split(": ", 1)[0]: line for line in catalogue.lines if line.startswith("- ")}
    # The catalogue's own run of names has skills that Hermes may not list.
    title, *onward = (it for it in catalogue.lines if not it.startswith("- ") and indexed.isdisjoint(it.split(",")))
    groups: dict[str, tuple[list[str], list[str]]] = {}
    for heading, skills in categories:
        if not skills:
            groups[heading] = ([], [])
        for line in skills:
            name = line[6:].split(": ", 1)[0].rstrip(":\n")
            # Hermes makes a category of each top-level skill, which would say its name twice.
            is_own = name in indexed and heading == f"  {name}:\n"
            lines, bare = groups.setdefault("  other:\n" if is_own else heading, ([], []))
            if name not in indexed or name in glosses:
                lines.append(f"    {glosses[name]}\n" if name in glosses else line)
            elif TOO_MANY not in title:
                bare.append(name)
    text = ""
    for heading, (lines, bare) in groups.items():
        category, _, about = heading.partition(":")
        text += heading + "".join(lines) if lines or about.strip() else ""
        text += f"{category}{NAMES_ONLY}{', '.join(bare)}\n" if bare else ""
    text += "".join(f"  {line}\n" for line in [title] * (TOO_MANY in title) + onward)
    return min(listing, text, key=lambda it: len(it.encode()))


def map_text(value: Any, change: Callable[[str], str]) -> Any:
    """Changes the text of a system prompt: a string, a list of blocks, or a message."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [map_text(item, change) for item in value]
    if isinstance(value, dict):
        return {key: map_text(item, change) for key, item in value.items()}
    return value


def map_system_prompt(request: dict[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    """Touches only the system prompt, wherever this provider's API carries it."""
    changed = dict(request)
    for key in ("system", "instructions"):
        if key in changed:
            changed[key] = map_text(changed[key], change)
    for key in ("messages", "input"):
        if isinstance(changed.get(key), list):
            changed[key] = [
                map_text(item, change)
                if isinstance(item, dict) and item.get("role") in ("system", "developer")
                else item
                for item in changed[key]
            ]
    return changed


def save_request(path: Path, request: dict[str, Any]) -> None:
    body = {key: value for key, value in request.items() if key not in CLIENT_ARGUMENTS}
    try:
        with open(path, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            json.dump(body, file, ensure_ascii=False, separators=(",", ":"), default=str)
    except (OSError, ValueError) as error:
        logger.warning("skillroute could not save the request to %s: %s", path, error)


def keep(file: Path, content: dict[str, Any]) -> None:
    text = json.dumps({"version": 1, **content}, ensure_ascii=False)
    if not file.exists() or file.read_text(encoding="utf-8") != text:
        file.parent.mkdir(exist_ok=True)
        file.write_text(text, encoding="utf-8")


def note_tools(cache: Path, platform: str, request: dict[str, Any]) -> None:
    """Hermes lists a skill or not by the tools at hand. The router needs them before a turn's first request is made.

    Their schemas give `audit` and `stats` the real sizes.
    """
    try:
        schemas = request.get("tools") or []
        names = {tool.get("function", tool).get("name", "") for tool in schemas}
        # Some providers rename tools, and a request for a summary has none.
        if "skill_view" not in names:
            return
        # Servers come and go, and each set of tools has an index of its own.
        tools = sorted(name for name in names if name and not name.startswith("mcp_"))
        toolsets = set(filter(None, map(importlib.import_module("model_tools").get_toolset_for_tool, tools)))
        keep(cache / f"tools-{platform}.json", {"tools": tools, "toolsets": sorted(toolsets)})
        if platform not in ("subagent", "cron"):
            registry = importlib.import_module("tools.registry").registry
            held = {name for name in registry.get_all_tool_names() if name.startswith("mcp_")} - names
            deferred = registry.get_definitions(held, quiet=True) if "tool_search" in names else []
            keep(cache / "schemas.json", {"tools": [*schemas, *({**it, "defer_loading": True} for it in deferred)]})
    except (OSError, ValueError, TypeError, ImportError, AttributeError) as error:
        logger.warning("skillroute could not note the tools at hand: %s", error)


class Plugin:
    """Passes Hermes' events to the router, in the shape of Hermes' own shell hooks."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.conversations: dict[str, Conversation] = {}
        self.notices: list[str] = []
        self.save_to = os.environ.get(SAVE_VARIABLE)

    def ask(self, payload: dict[str, Any]) -> dict[str, Any]:
        try:
            command = json.loads((self.folder / "router.json").read_text(encoding="utf-8"))["command"]
            data = json.dumps({**payload, "cwd": os.environ.get("TERMINAL_CWD") or os.getcwd()}, default=str)
            done = subprocess.run(
                command, input=data.encode(), capture_output=True, timeout=TIMEOUT_SECONDS, check=True
            )
            answer = dict(json.loads(done.stdout))
        except (OSError, ValueError, LookupError, TypeError, subprocess.SubprocessError) as error:
            logger.warning("skillroute did not answer, so there is no hint: %s", error)
            return {}
        if answer.get("systemMessage"):
            self.notices.append(str(answer["systemMessage"]))
        return answer

    def before_turn(self, session_id: str = "", user_message: Any = None, **details: Any) -> dict[str, str] | None:
        answer = {}
        # Hermes drops hook text from a message that holds an image.
        if isinstance(user_message, str):
            history = details.get("conversation_history") or []
            extra = {
                "user_message": user_message,
                "platform": details.get("platform"),
                "conversation_history": [item for item in history if SUMMARY_MARK in str(item.get("content"))],
            }
            event = {"hook_event_name": "pre_llm_call", "session_id": session_id, "notices": "shown"}
            answer = self.ask({**event, "extra": extra})
        return {"context": answer["context"]} if answer.get("context") else None

    def after_tool(self, tool_name: str = "", args: Any = None, session_id: str = "", **details: Any) -> None:
        mark = WATCHED_TOOLS.get(tool_name)
        if mark is not None and mark in str(args):
            event = {"hook_event_name": "post_tool_call", "tool_name": tool_name, "tool_input": args}
            self.ask({**event, "session_id": session_id, "extra": {"result": details.get("result")}})

    def after_turn(self, response_text: str = "", **_: Any) -> str | None:
        """What follows the answer is shown to the user, and is not stored or sent to the model."""
        notices, self.notices = self.notices, []
        return "\n\n".join([response_text, *notices]) if notices else None

    def conversation(self, session_id: str) -> Conversation:
        known = self.conversations.pop(session_id, None) or read_catalogue(self.folder / "catalogue.md")
        self.conversations[session_id] = known
        for oldest in list(self.conversations)[:-REMEMBERED_CONVERSATIONS]:
            self.conversations.pop(oldest, None)
        return known

    def shorten(self, request: dict[str, Any], session_id: str, platform: Any) -> dict[str, Any]:
        """Tells the router what became of the listing, if the request has one."""
        conversation = self.conversation(session_id)
        sample = conversation.names[:SAMPLED_NAMES]
        reports: list[dict[str, int] | None] = []

        def shorten_text(text: str) -> str:
            found = LISTING.search(text)
            short = shrink_listing(found[0], conversation) if found else None
            if found and short:
                reports.insert(0, {"before": len(found[0].encode()), "after": len(short.encode())})
                return text[: found.start()] + short + text[found.end() :]
            if 2 * sum(name in text for name in sample) > len(sample):
                reports.append(None)
            return text

        changed = map_system_prompt(request, shorten_text) if sample else request
        if reports and reports[0] != conversation.reported:
            conversation.reported = reports[0]
            event = {"hook_event_name": "SkillListing", "session_id": session_id, "notices": "shown"}
            self.ask({**event, "listing": reports[0], "extra": {"platform": platform}})
        return changed

    def before_request(self, request: dict[str, Any], session_id: str = "", **details: Any) -> dict[str, Any] | None:
        note_tools(self.folder / "cache", details.get("platform") or "cli", request)
        changed = self.shorten(request, session_id, details.get("platform"))
        if self.save_to:
            path, self.save_to = Path(self.save_to).expanduser(), None
            save_request(path, changed)
            save_request(path.with_suffix(".native" + path.suffix), request)
        return None if changed is request else {"request": changed}

    def save_next_request(self, arguments: str) -> str:
        self.save_to = arguments.strip()
        if not self.save_to:
            return "Usage: /skillroute-save FILE"
        return f"The next request will be saved. Read it with: skillroute audit --request {self.save_to}"


def register(ctx: Any) -> None:
    plugin = Plugin(Path(__file__).parent)
    ctx.register_hook("pre_llm_call", plugin.before_turn)
    ctx.register_hook("post_tool_call", plugin.after_tool)
    ctx.register_hook("transform_llm_output", plugin.after_turn)
    ctx.register_middleware("llm_request", plugin.before_request)
    ctx.register_command("skillroute-save", plugin.save_next_request, "Save the next model request to a file", "<file>")
