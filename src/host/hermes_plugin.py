"""skillroute's plugin for Hermes Agent. `skillroute install hermes` writes this file, and `uninstall` removes it.

It shortens Hermes' own listing to names, and adds the glosses of `catalogue.md`. That needs no answer from the
router, so the system prompt stays the same whatever fails, and skill_view goes on loading every skill. Without that
file, or if the listing is not as expected, the request is left as it is.
"""

from __future__ import annotations

import importlib
import json
import logging
import os
import re
import subprocess
from pathlib import Path
from typing import Any

TIMEOUT_SECONDS = 20
REMEMBERED_CONVERSATIONS = 256
SAVE_VARIABLE = "SKILLROUTE_SAVE_REQUEST"
SUMMARY_MARK = "[CONTEXT COMPACTION"
LISTING = re.compile(r"(?<=^<available_skills>\n).*?(?=^</available_skills>)", re.DOTALL | re.MULTILINE)
CATEGORY = re.compile(r"  [^\s-]")
NAMES_ONLY = " [names only]: "
TOO_MANY = "too many to name here"
# The tools that can load a skill or a memory, each with what its arguments then hold.
WATCHED_TOOLS = {"skill_view": "", "skills_list": "", "terminal": " skills hermes ", "read_file": ".md"}
# Arguments for the provider's client, which may hold keys and are no part of the body.
CLIENT_ARGUMENTS = ("extra_headers", "extra_query", "timeout")

logger = logging.getLogger(__name__)


def read_listing(listing: str) -> dict[str, list[str]]:
    """The names in each category. A description may run over several lines."""
    categories: dict[str, list[str]] = {}
    names: list[str] = []
    for line in listing.splitlines():
        if line.startswith("    - "):
            names.append(line[6:].split(": ", 1)[0])
        elif CATEGORY.match(line) and NAMES_ONLY in line:
            category, joined = line.strip().split(NAMES_ONLY, 1)
            categories.setdefault(category, []).extend(joined.split(", "))
        elif CATEGORY.match(line) and ":" in line:
            names = categories.setdefault(line.strip().split(":", 1)[0], [])
    return {category: names for category, names in categories.items() if names}


def shrink_listing(listing: str, catalogue: str) -> str:
    categories = read_listing(listing)
    if not categories:
        return listing
    listed = {name for names in categories.values() for name in names}
    lines = [line for line in catalogue.splitlines() if not line.startswith("<")]
    # Hermes hides skills by the tools at hand, and those get no gloss.
    glossed = {line: line[2:].split(": ", 1)[0] for line in lines if line.startswith("- ")}
    lines = [line for line in lines if line not in glossed or glossed[line] in listed]
    bare: dict[str, list[str]] = {}
    for category, names in categories.items() if TOO_MANY not in catalogue else ():
        # Hermes makes a category of each top-level skill, which would say its name twice.
        home = "other" if len(names) == 1 else category
        bare.setdefault(home, []).extend(name for name in names if name not in glossed.values())
    named = [f"  {category}{NAMES_ONLY}{', '.join(names)}" for category, names in bare.items() if names]
    return "\n".join([*named, *(f"    {line}" if line in glossed else f"  {line}" for line in lines), ""])


def shrink(value: Any, catalogue: str) -> Any:
    """Shrinks the listing in a system prompt: a string, a list of blocks, or a message."""
    if isinstance(value, str):
        return LISTING.sub(lambda listing: shrink_listing(listing[0], catalogue), value)
    if isinstance(value, list):
        return [shrink(item, catalogue) for item in value]
    if isinstance(value, dict):
        return {key: shrink(item, catalogue) for key, item in value.items()}
    return value


def shrink_request(request: dict[str, Any], catalogue: str) -> dict[str, Any]:
    """Touches only the system prompt, wherever this provider's API carries it."""
    changed = dict(request)
    for key in ("system", "instructions"):
        if key in changed:
            changed[key] = shrink(changed[key], catalogue)
    for key in ("messages", "input"):
        if isinstance(changed.get(key), list):
            changed[key] = [
                shrink(item, catalogue)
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


def note_tools(file: Path, request: dict[str, Any]) -> None:
    """Hermes lists a skill or not by the tools at hand. The router needs them before a turn's first request is made."""
    try:
        names = {tool.get("function", tool).get("name", "") for tool in request.get("tools") or []}
        # Some providers rename tools, and a request for a summary has none.
        if "skill_view" not in names:
            return
        # Servers come and go, and each set of tools has an index of its own.
        tools = sorted(name for name in names if name and not name.startswith("mcp_"))
        toolsets = set(filter(None, map(importlib.import_module("model_tools").get_toolset_for_tool, tools)))
        text = json.dumps({"version": 1, "tools": tools, "toolsets": sorted(toolsets)})
        if not file.exists() or file.read_text(encoding="utf-8") != text:
            file.parent.mkdir(exist_ok=True)
            file.write_text(text, encoding="utf-8")
    except (OSError, ValueError, TypeError, ImportError, AttributeError) as error:
        logger.warning("skillroute could not note the tools at hand: %s", error)


class Plugin:
    """Passes Hermes' events to the router, in the shape of Hermes' own shell hooks."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.catalogues: dict[str, str] = {}
        self.save_to = os.environ.get(SAVE_VARIABLE)

    def ask(self, payload: dict[str, Any]) -> dict[str, Any]:
        try:
            command = json.loads((self.folder / "router.json").read_text(encoding="utf-8"))["command"]
            data = json.dumps({**payload, "cwd": os.environ.get("TERMINAL_CWD") or os.getcwd()}, default=str)
            done = subprocess.run(
                command, input=data.encode(), capture_output=True, timeout=TIMEOUT_SECONDS, check=True
            )
            return dict(json.loads(done.stdout))
        except (OSError, ValueError, LookupError, TypeError, subprocess.SubprocessError) as error:
            logger.warning("skillroute did not answer, so there is no hint: %s", error)
            return {}

    def before_turn(self, session_id: str = "", user_message: Any = None, **details: Any) -> dict[str, str] | None:
        answer = {}
        # Hermes drops hook text from a message that holds an image.
        if isinstance(user_message, str):
            history = details.get("conversation_history") or []
            extra = {
                "user_message": user_message,
                "platform": details.get("platform"),
                "conversation_history": [item for item in history if SUMMARY_MARK in str(item.get("content"))],
                "shrinks_listing": True,
            }
            answer = self.ask({"hook_event_name": "pre_llm_call", "session_id": session_id, "extra": extra})
        if answer.get("systemMessage"):
            logger.warning("%s", answer["systemMessage"])
        return {"context": answer["context"]} if answer.get("context") else None

    def after_tool(self, tool_name: str = "", args: Any = None, session_id: str = "", **details: Any) -> None:
        mark = WATCHED_TOOLS.get(tool_name)
        if mark is not None and mark in str(args):
            event = {"hook_event_name": "post_tool_call", "tool_name": tool_name, "tool_input": args}
            self.ask({**event, "session_id": session_id, "extra": {"result": details.get("result")}})

    def catalogue_of(self, session_id: str) -> str:
        """Hermes freezes its listing for a conversation, and so do we."""
        catalogue = self.catalogues.pop(session_id, None)
        if catalogue is None:
            try:
                catalogue = (self.folder / "catalogue.md").read_text(encoding="utf-8")
            except (OSError, ValueError):
                catalogue = ""
        self.catalogues[session_id] = catalogue
        for oldest in list(self.catalogues)[:-REMEMBERED_CONVERSATIONS]:
            self.catalogues.pop(oldest, None)
        return catalogue

    def before_request(self, request: dict[str, Any], session_id: str = "", **details: Any) -> dict[str, Any] | None:
        note_tools(self.folder / "cache" / f"tools-{details.get('platform') or 'cli'}.json", request)
        catalogue = self.catalogue_of(session_id)
        changed = shrink_request(request, catalogue) if catalogue else request
        if self.save_to:
            path, self.save_to = Path(self.save_to).expanduser(), None
            save_request(path, changed)
            save_request(path.with_suffix(".native" + path.suffix), request)
        return {"request": changed} if catalogue else None

    def save_next_request(self, arguments: str) -> str:
        self.save_to = arguments.strip()
        if not self.save_to:
            return "Usage: /skillroute-save FILE"
        return f"The next request will be saved. Read it with: skillroute audit --request {self.save_to}"


def register(ctx: Any) -> None:
    plugin = Plugin(Path(__file__).parent)
    ctx.register_hook("pre_llm_call", plugin.before_turn)
    ctx.register_hook("post_tool_call", plugin.after_tool)
    ctx.register_middleware("llm_request", plugin.before_request)
    ctx.register_command("skillroute-save", plugin.save_next_request, "Save the next model request to a file", "<file>")
