"""skillroute's plugin for Hermes Agent. `skillroute install hermes` writes this file, and `uninstall` removes it.

Each prompt goes to the router, which answers with a shortlist and the names that it indexes. Only those names are cut
from the system prompt, and only while the router keeps answering: after any failure the request is left as it is.
"""

from __future__ import annotations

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
# The tools that can load a skill or a memory, each with what its arguments then hold.
WATCHED_TOOLS = {"skill_view": "", "skills_list": "", "terminal": " skills hermes ", "read_file": ".md"}
# Arguments for the provider's client, which may hold keys and are no part of the body.
CLIENT_ARGUMENTS = ("extra_headers", "extra_query", "timeout")

logger = logging.getLogger(__name__)


def shrink_listing(listing: str, routed: frozenset[str], note: str) -> str:
    """Drops the routed skills, and the categories that this leaves empty."""
    kept: list[str] = []
    heading: list[str] = []
    # A description may run over several lines, which go where their first line went.
    destination = kept
    for line in listing.splitlines():
        if line.startswith("    - "):
            if line[6:].split(": ", 1)[0] in routed:
                destination = []
            else:
                kept += heading
                heading, destination = [], kept
        elif CATEGORY.match(line) and NAMES_ONLY in line:
            category, names = line.split(NAMES_ONLY, 1)
            line = category + NAMES_ONLY + ", ".join(name for name in names.split(", ") if name not in routed)
            destination = [] if line.endswith(NAMES_ONLY) else kept
        elif CATEGORY.match(line) and ":" in line:
            heading = destination = []
        destination.append(line)
    return "\n".join([*kept, note, ""])


def shrink(value: Any, routed: frozenset[str], note: str) -> Any:
    """Shrinks the listing in a system prompt: a string, a list of blocks, or a message."""
    if isinstance(value, str):
        return LISTING.sub(lambda listing: shrink_listing(listing[0], routed, note), value)
    if isinstance(value, list):
        return [shrink(item, routed, note) for item in value]
    if isinstance(value, dict):
        return {key: shrink(item, routed, note) for key, item in value.items()}
    return value


def shrink_request(request: dict[str, Any], routed: frozenset[str], note: str) -> dict[str, Any]:
    """Touches only the system prompt, wherever this provider's API carries it."""
    changed = dict(request)
    for key in ("system", "instructions"):
        if key in changed:
            changed[key] = shrink(changed[key], routed, note)
    for key in ("messages", "input"):
        if isinstance(changed.get(key), list):
            changed[key] = [
                shrink(item, routed, note)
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


class Plugin:
    """Passes Hermes' events to the router, in the shape of Hermes' own shell hooks."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.routed: dict[str, tuple[frozenset[str], str]] = {}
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
            logger.warning("skillroute did not answer, so Hermes keeps its own skill listing: %s", error)
            return {}

    def before_turn(self, session_id: str = "", user_message: Any = None, **details: Any) -> dict[str, str] | None:
        earlier, _ = self.routed.get(session_id, (frozenset(), ""))
        answer = {}
        # Hermes drops hook text from a message that holds an image, so such a turn keeps the whole listing.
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
        self.routed.pop(session_id, None)
        if answer.get("routed"):
            # Hermes freezes its listing for a conversation: a skill deleted since must not come back into view.
            self.routed[session_id] = (earlier.union(answer["routed"]), str(answer.get("note", "")))
            for oldest in list(self.routed)[:-REMEMBERED_CONVERSATIONS]:
                self.routed.pop(oldest, None)
        return {"context": answer["context"]} if answer.get("context") else None

    def after_tool(self, tool_name: str = "", args: Any = None, session_id: str = "", **details: Any) -> None:
        mark = WATCHED_TOOLS.get(tool_name)
        if mark is not None and mark in str(args):
            event = {"hook_event_name": "post_tool_call", "tool_name": tool_name, "tool_input": args}
            self.ask({**event, "session_id": session_id, "extra": {"result": details.get("result")}})

    def before_request(self, request: dict[str, Any], session_id: str = "", **_: Any) -> dict[str, Any] | None:
        routed = self.routed.get(session_id)
        changed = shrink_request(request, *routed) if routed else request
        if self.save_to:
            path, self.save_to = Path(self.save_to).expanduser(), None
            save_request(path, changed)
            save_request(path.with_suffix(".native" + path.suffix), request)
        return {"request": changed} if routed else None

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
