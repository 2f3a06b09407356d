"""Prompts that people typed to coding agents, from the session logs that their projects publish."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress

from clones import Clone
from rows import Row

# One project has far more sessions than the others, and is cut off after the session that reaches this many prompts.
ENOUGH = 700
LONGEST = 2000
# A longer prompt that comes again was pasted or scripted.
LONGEST_REPEAT = 40
MARKS_OF_THE_HOST = ("isMeta", "isSidechain", "isCompactSummary", "planContent", "sourceToolAssistantUUID")
WRAPPER = re.compile(r"<(system[_-]\w+|ide_\w+|context)\b[^>]*>.*?</\1>", re.DOTALL)
NOT_TYPED = re.compile(
    r"<[\w-]+>|/[\w:-]+(\s|$)|\[Request interrupted|Implement the following plan|This session is being continued"
    r"|Operation stopped by hook|Create a PR$"
)
CREDENTIAL = re.compile(r"(?i)\b(api.?key|password|otp)s?\b|[a-z0-9+_=]{48}")
PERSONAL = {
    r"[\w.+-]+@[a-z][\w-]*\.[a-z.]*[a-z]\b": "user@example.com",
    r"/(Users|home)/[\w.-]+": "~",
    r"/var/folders/\w+/\w+": "/var/folders/x",
    r"\b\d{1,3}(\.\d{1,3}){3}\b": "192.0.2.1",
    r"(?<=github\.com/)[\w-]+": "owner",
}


def short_hash(text: str) -> str:
    return hashlib.sha1(text.encode()).hexdigest()[:8]


def logs(clone: Clone) -> dict[str, str]:
    """Each session's log, in an order that is unrelated to its subject. Of several copies, the longest counts."""
    if not (copies := clone.paths(r".*/full\.jsonl")):
        return dict(sorted((short_hash(it), it) for it in clone.paths(r".*/test/fixtures/[^/]+\.jsonl")))
    sizes, notes = clone.sizes(copies), clone.documents(r".*/metadata\.json")
    session = {it: notes[it.replace("full.jsonl", "metadata.json")]["session_id"] for it in copies}
    return dict(sorted({short_hash(session[it]): it for it in sorted(copies, key=sizes.__getitem__)}.items()))


def events(log: bytes) -> Iterator[Row]:
    """Logs that are not JSON Lines, which are other agents', give none."""
    for line in log.split(b"\n"):
        with suppress(ValueError):
            if isinstance(event := json.loads(line), dict) and isinstance(event.get("message"), dict):
                yield event


def turns(log: bytes) -> list[Row]:
    """What the user sent, each with the first skill that the agent loaded in reply."""
    found: list[Row] = []
    for event in events(log):
        if any(event.get(mark) for mark in MARKS_OF_THE_HOST):
            continue
        content = event["message"].get("content") or []
        blocks: list[Row] = [{"type": "text", "text": content}] if isinstance(content, str) else content
        if event["message"].get("role") == "user":
            if text := WRAPPER.sub("", "\n".join(it["text"] for it in blocks if it["type"] == "text")).strip():
                found.append({"query": text, "skill_loaded": None})
        elif found and not found[-1]["skill_loaded"]:
            found[-1]["skill_loaded"] = next(
                (it["input"].get("skill") for it in blocks if it.get("name") == "Skill"), None
            )
    return found


def prompts(clone: Clone) -> list[Row]:
    rows: list[Row] = []
    seen, names = set(), {clone.name.split("/")[0]}
    for conversation, path in logs(clone).items():
        log = clone.contents([path])[path]
        names.update(it.decode() for it in re.findall(rb'"cwd": ?"/(?:Users|home)/(\w+)', log))
        for turn in turns(log):
            query = turn["query"]
            if len(query) > LONGEST or query in seen or NOT_TYPED.match(query) or CREDENTIAL.search(query):
                continue
            if len(query) > LONGEST_REPEAT:
                seen.add(query)
            for pattern, neutral in PERSONAL.items():
                query = re.sub(pattern, neutral, query)
            query = re.sub(rf"(?i)\b({'|'.join(names)})\b", "NAME", query)
            rows.append(turn | {"query": query, "conversation": conversation})
        if len(rows) >= ENOUGH:
            break
    return rows
