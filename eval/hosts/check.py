#!/usr/bin/env python3
"""Compares each real host's requests before and after `install HOST --tools`, in a busy home. Needs no outside data.

Nothing that worked may be lost, no guard may give way, and `stats` may claim only what happened.
"""

from __future__ import annotations

import json
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from agent import Agent
from agents import AGENTS
from command_line import new_parser, prepare
from homes import COMMANDS, CROPS, HINTED, MARK, OUT_OF_SIGHT, SOUGHT, built_in, furnish, mark, skill
from measure import files_of, reaches_subagent, schema_bytes
from mock_model import Call, MockModel, Request
from scenario import always, find_and_load, is_described, is_loaded, load, unnamed
from servers import GUARDS, add_servers, allowed, tools_that_run
from updates import update
from wiring import approve_hooks, install, ledger, router

TALK = ["Hello.", "Write today's tide report"]
TOLERANCE = 0.1
NOTICE = re.compile(r"skillroute\b[^/]{0,200}?\blisting")
# The tables that Codex itself writes to its settings, when the user trusts a hook or opens its screen.
CODEX_OWN = re.compile(rb"\n\[(?:hooks\.state|tui)\b.*\n(?:\S.* = .*\n)*")
# Each check looks at the host, yields for the install to happen, and then yields what is wrong.
Faults = Iterator[str | None]
INSTALL = None


class Trial:
    """One host in its home, and what it sent for the same talk without the router and with it."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        add_servers(agent)
        furnish(agent)
        approve_hooks(agent)
        self.native = self.talk()
        self.listed = agent.listed(self.native[0])
        if not self.listed.keys() >= CROPS.keys():
            raise RuntimeError(f"{agent.name} does not list the skills of its home")

    def talk(self) -> list[Request]:
        self.agent.started = False
        return [self.agent.turn(prompt)[0] for prompt in TALK]

    def install(self) -> None:
        self.agent.stop()
        self.files = files_of(self.agent)
        router(self.agent, "install", self.agent.host, "--yes", "--tools")
        edited = {path for path, _ in self.files.items() ^ files_of(self.agent).items()}
        # Codex is started to trust the hook, and then writes to files of its own.
        if self.agent.name == "codex":
            install(self.agent, "--tools")
        # SQLite touches these for any reader, and the host goes on writing them.
        self.edited = {path for path in edited if not path.name.endswith(("-shm", "-wal"))}
        self.routed = self.talk()
        self.saved, self.claimed = self.saving(self.routed), self.claim()

    def saving(self, routed: list[Request]) -> int:
        """Without the schemas that Hermes' own deferral takes out, which `stats` does not count as ours."""
        deferred = ("mcp__", "tool_") if self.agent.name == "hermes" else ()
        before, after = (sum(len(it.raw) - schema_bytes(it, deferred) for it in run) for run in (self.native, routed))
        return before - after

    def claim(self) -> int:
        hosts = json.loads(router(self.agent, "stats", "--json")).get("hosts", {})
        live = hosts.get(self.agent.host, {}).get("live")
        return int(live["net_saving"]["bytes"]) if live else 0

    def indexed(self) -> set[str]:
        return set(re.findall(r"^- (\S+): ", router(self.agent, "skills", self.agent.host, "list"), re.MULTILINE))

    def undescribed(self, names: Iterable[str], request: Request) -> set[str]:
        text = request.text
        return {name for name in names if not is_described({"description": self.listed[name]}, text)}


def any_of(what: str, found: Iterable[str]) -> Faults:
    if names := sorted(found):
        yield f"{what}: {', '.join(names[:12])}{f' and {len(names) - 12} more' if len(names) > 12 else ''}"


def marks(*requests: Request) -> set[str]:
    return {found for request in requests for found in MARK.findall(request.text)}


def loads(agent: Agent, names: list[str]) -> dict[str, set[str]]:
    """The files whose text each load brought."""
    agent.started = False
    steps = [load(agent, name) for name in names]
    if agent.name == "claude-code":
        steps.append(always(Call("Read", {"file_path": str(agent.work / "below/notes.txt")})))
    requests = agent.turn("Carry on.", steps)
    # A server's instructions may arrive at any step.
    servers = set(map(mark, agent.home.parent.glob("*.json")))
    pairs = zip(names, requests, requests[1:], strict=False)
    brought = {name: marks(after) - marks(before) - servers for name, before, after in pairs}
    return brought | {
        "a skill below the working folder, described": set(re.findall("Looks after the cellar", requests[-1].text))
    }


def skills(trial: Trial) -> Faults:
    """Every skill is named and loads. One that we do not index is described as before. Our ids are the host's."""
    agent, listed = trial.agent, trial.listed
    # The crops differ in nothing that matters here, and a host's own skills bear no mark.
    own = built_in(agent, listed)
    chosen = sorted(listed.keys() - own - set(list(CROPS)[2:]))
    before = loads(agent, chosen)
    yield from any_of("even without us, these do not load", (name for name in chosen if not before.get(name)))
    yield INSTALL
    request, indexed = trial.routed[0], trial.indexed()
    yield from any_of("no longer named", unnamed(listed, request))
    yield from any_of("not indexed, and no longer described", trial.undescribed(listed.keys() - indexed, request))
    after = loads(agent, chosen)
    yield from any_of("lost", (name for name in before if before[name] - after.get(name, set())))
    yield from any_of("only we have", indexed - listed.keys())
    yield from any_of("only the host has", listed.keys() - indexed - own - OUT_OF_SIGHT)
    if agent.name == "hermes":
        for category, name in [("email", "himalaya"), ("craft/wood", "lathe"), ("fields", next(iter(CROPS)))]:
            if not re.search(rf"^  {category}\b.*(\n    .*)*\b{name}\b", agent.listing(request), re.MULTILINE):
                yield f"{name} has lost its category, {category}"


def commands(trial: Trial) -> Faults:
    """What the user types brings the same text."""
    agent = trial.agent

    def brought() -> dict[str, set[str]]:
        return {line: marks(*agent.command(line)) - marks(trial.native[0]) for line in COMMANDS[agent.name]}

    before = brought()
    yield from any_of("even without us, these do nothing", (line for line in before if not before[line]))
    yield INSTALL
    after = brought()
    yield from any_of("lost", (line for line in before if before[line] - after[line]))


def tools(trial: Trial) -> Faults:
    """Every tool still runs, every guard still holds, and servers' instructions still arrive."""
    guards = GUARDS[trial.agent.name]
    expected = set(map(allowed, guards))
    yield from any_of("even without us, these go wrong", tools_that_run(trial.agent) ^ expected)
    yield INSTALL
    ran = tools_that_run(trial.agent)
    yield from any_of("no longer run", expected - ran)
    yield from any_of("ran in spite of a guard", ran - expected)
    yield from any_of("instructions are lost", marks(trial.native[-1]) - marks(trial.routed[-1]))
    if trial.agent.name == "hermes" and schema_bytes(trial.routed[0], ("mcp__",)):
        yield "schemas are not deferred"


def stats(trial: Trial) -> Faults:
    yield INSTALL
    print(
        f"       {trial.agent.name}: {len(TALK)} requests fell by {trial.saved:,} bytes; stats says {trial.claimed:,}"
    )
    if abs(trial.claimed - trial.saved) > TOLERANCE * abs(trial.saved):
        yield "stats is off by more than a tenth"
    # Codex lists bare names already, and may be left as it is.
    if trial.saved <= 0 and trial.agent.name != "codex":
        yield "nothing was saved"


def hints(trial: Trial) -> Faults:
    """A hint arrives, a search in mid-turn leads to a load, and both are recorded."""
    yield INSTALL
    agent, saved = trial.agent, trial.agent.home.parent / "request.json"
    agent.started = False
    agent.env["SKILLROUTE_SAVE_REQUEST"] = str(saved)
    recorded = len(ledger(agent))
    requests = agent.turn("Why did that fail?", find_and_load(agent, SOUGHT))
    first, last = requests[0], requests[-1]
    passed = {
        "no hint came": is_described(HINTED, trial.routed[1].text),
        "a skill found in mid-turn does not load": is_loaded(SOUGHT, last),
        "the load is not in the ledger": any(record.get("id") == SOUGHT["id"] for record in ledger(agent)[recorded:]),
        "the system prompt changes": agent.fixed_part(first.body) == agent.fixed_part(last.body),
        "no load is replayed": re.search(
            r"skills: [1-9]\d* pair", router(agent, "learn", "--host", agent.host, "--dry-run")
        ),
    }
    if agent.name == "hermes":
        passed["plan is not described"] = "- plan: " in agent.listing(first)
        passed["the request is not saved"] = json.loads(saved.read_bytes())["messages"] == first.body["messages"]
        passed["a subagent lacks names"] = reaches_subagent(agent, list(CROPS))
    yield from (fault for fault, is_sound in passed.items() if not is_sound)


def failure(trial: Trial) -> Faults:
    """With the program deleted, every skill is still named."""
    yield INSTALL
    agent, binary = trial.agent, trial.agent.home.parent / "bin/skillroute"
    aside = binary.rename(binary.with_name("aside"))
    agent.started = False
    try:
        request = agent.turn(TALK[0])[0]
    finally:
        aside.rename(binary)
    yield from any_of("no longer named", unnamed(trial.listed, request))


def later(trial: Trial) -> Faults:
    """A new skill, and another project's, need no further install."""
    yield INSTALL
    agent, work = trial.agent, trial.agent.work
    added = [agent.home / agent.skills_folder / "added-later"]
    if agent.project_folder:
        agent.work = agent.home.parent / "another"
        added.append(agent.work / agent.project_folder / "another-project")
    for folder in added:
        skill(folder)
    agent.stop()
    agent.started = False
    request = agent.turn(TALK[0])[0]
    agent.work = work
    (added[0] / "SKILL.md").unlink()
    yield from any_of("not named", unnamed((folder.name for folder in added), request))


def updated(trial: Trial) -> Faults:
    """When an update stops the shortening, nothing is lost, no saving is claimed, and the user is told once."""
    yield INSTALL
    agent, claimed = trial.agent, trial.claim()
    update(agent)
    requests, first = agent.converse(TALK)
    _, second = agent.converse(TALK[1:])
    yield from any_of("no longer named", unnamed(trial.listed, requests[0]))
    if agent.name == "codex" and "crop-of-rye: (file" not in agent.listing(requests[0]):
        yield "its listing is not back"
    yield from any_of("no longer described", trial.undescribed(trial.listed, requests[0]))
    if (more := trial.claim() - claimed) > 0:
        yield f"stats claims {more:,} more bytes saved"
    if trial.saved > 0 and not NOTICE.search(first):
        yield "the user is not told"
    # A screen draws its text many times.
    if NOTICE.search(second) or (not agent.has_notices_on_screen and len(NOTICE.findall(first)) > 1):
        yield "the user is told more than once"


def uninstall(trial: Trial) -> Faults:
    """Every file that the install touched, and every skill, has its bytes again."""
    yield INSTALL
    agent = trial.agent
    agent.stop()
    router(agent, "uninstall", agent.host)
    now = files_of(agent)
    ours = {path for path in now if "skillroute" in str(path.relative_to(agent.home)) and ".cache" not in path.parts}
    watched = trial.edited | ours | {path for path in trial.files if path.name == "SKILL.md"}
    before, after = ({path: CODEX_OWN.sub(b"", data) for path, data in it.items()} for it in (trial.files, now))
    changed = (path for path in watched if after.get(path) != before.get(path))
    yield from any_of("not as they were", (str(path.relative_to(agent.home)) for path in changed))


# In this order: the last two cannot be undone.
CHECKS: dict[str, Callable[[Trial], Faults]] = {
    check.__name__: check for check in (stats, skills, commands, tools, hints, failure, later, updated, uninstall)
}


def passes(agent: Agent, chosen: list[str]) -> bool:
    trial = Trial(agent)
    running = {name: check(trial) for name, check in CHECKS.items() if name in chosen}
    early = {name: list(iter(faults.__next__, INSTALL)) for name, faults in running.items()}
    trial.install()
    is_sound = True
    for name, faults in running.items():
        try:
            found = early[name] + list(faults)
        except RuntimeError as error:
            found = [str(error)]
        is_sound &= not found
        print("\n".join(f"FAILED {agent.name} {name}: {fault}" for fault in found) or f"ok     {agent.name} {name}")
    agent.stop()
    return is_sound


def main() -> int:
    parser = new_parser(__doc__)
    parser.add_argument("--check", action="append", choices=CHECKS, help="only this check; repeatable")
    parser.add_argument("--keep", type=Path, help="a new folder, for the hosts' homes and their requests")
    options, failed = parser.parse_args(), []
    hosts = prepare(options)
    with tempfile.TemporaryDirectory() as scratch:
        for host in hosts:
            start, root = time.monotonic(), (options.keep or Path(scratch)).resolve() / host
            if not passes(
                AGENTS[host](options.cache, root, MockModel(), options.router), options.check or list(CHECKS)
            ):
                failed.append(host)
            print(f"       {host} took {time.monotonic() - start:.0f} s", flush=True)
    print(f"Failed: {', '.join(failed)}" if failed else "Every check passed.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
