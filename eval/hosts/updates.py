"""What an update of each host might do: change its listing's format, or stop heeding the switch that shortens it."""

from __future__ import annotations

import shutil
from pathlib import Path

from agent import Agent

# A phrase keeps its length, so that a compiled program still runs and its requests keep their size.
NEW_TAG = {b"available_skills>": b"installed_skills>"}
NEW_KEYS = {b"skillOverrides": b"skillOverruled", b"skillListingBudgetFraction": b"skillListingBudgetQuotient"}
PATCHES = {
    "hermes": ("lib/*/site-packages/agent/prompt_builder.py", NEW_TAG),
    "claude-code": ("node_modules/@anthropic-ai/claude-code-*/claude", NEW_KEYS),
    "gemini": ("node_modules/@google/gemini-cli/bundle/*.js", {b"skill.disabled = lower": b"skill.obsolete = lower"}),
    "pi": ("node_modules/@earendil-works/pi-coding-agent/dist/**/*.js", NEW_TAG),
    "opencode": ("node_modules/opencode-*/bin/opencode", NEW_TAG),
    "opencode2": ("node_modules/@opencode/cli-*/bin/opencode", NEW_TAG),
    "openclaw": ("node_modules/openclaw/dist/**/*.mjs", NEW_TAG),
}


def patch(file: Path, phrases: dict[bytes, bytes]) -> None:
    changed = original = file.read_bytes()
    for old, new in phrases.items():
        changed = changed.replace(old, new)
    if changed != original:
        file.write_bytes(changed)


def patched_copy(agent: Agent) -> Path:
    """Made once, beside the original."""
    original = agent.installed
    copy, partial = (original.with_name(f"{original.name}-{state}") for state in ("updated", "partial"))
    if not copy.exists():
        shutil.rmtree(partial, ignore_errors=True)
        shutil.copytree(original, partial, symlinks=True)
        pattern, phrases = PATCHES[agent.name]
        for file in filter(Path.is_file, partial.glob(pattern)):
            patch(file, phrases)
        if agent.name == "hermes":
            # A script names its virtual environment.
            patch(partial / agent.program, {bytes(original): bytes(copy)})
        partial.rename(copy)
    return copy


def update(agent: Agent) -> None:
    agent.stop()
    if agent.name == "codex":
        agent.options += ["-c", "skills.include_instructions=true", "--disable", "compress_skill_paths"]
    else:
        agent.use(patched_copy(agent))
