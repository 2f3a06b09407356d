"""Has a released binary write the samples that the tests in this folder open.

Usage: python3 tests/upgrade/record.py BINARY RELEASE [SAMPLE...]

A sample is one text file that holds several, each under a line `==> PATH <==` and followed by one extra newline. It has
only what differs from `inputs.txt`, which every sample starts from. Indexes and locks are left out.

`{{root}}` stands for the scratch folder, `{{sha256 PATH}}` for the hash of a file that names that folder, and
`{{same SAMPLE PATH}}` for a text that is recorded there.
"""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
INDEX = "data/skillroute"
SETTINGS = f"{INDEX}/skillroute.toml"
# A busy machine must not turn a repair into a fallback.
QUICK = "[index]\nexact_tokens = false\nrepair_budget_ms = 60000\n"
SKILLS = {
    "tide-report": "Write the harbour tide report",
    "image-resize": "Resize and compress photos",
    "sourdough": "Feed a sourdough starter and bake bread",
    "beehive": "Inspect hives and harvest honey",
    "kiln": "Fire pottery in an electric kiln",
    "loom": "Weave cloth on a floor loom",
}
TIDE = "write the harbour tide report"
PHOTOS = "resize and compress photos"
UNRELATED = "which composer finished exactly nine symphonies before the nineteenth century had ended?"
TOOLS = [
    {
        "name": name,
        "description": description,
        "inputSchema": {"type": "object", "properties": {field: {"type": "string"}}, "required": [field]},
        "annotations": {"readOnlyHint": name == "count_eggs"},
    }
    for name, description, field in [
        ("feed_goats", "Feed the goats", "fodder"),
        ("count_eggs", "Count the eggs in a coop", "coop"),
        ("sell_tractor", "Sell the tractor", "buyer"),
    ]
]
LABELLED = 4
CAPSULE = {
    "Done when": "One order is paid.",
    "Decisions": "- No printing, because the driver crashes.",
    "Status": "In review.",
    "Next action": "Book the stall.",
}
EVERY_KEY = """\
version = 1
pin = ["loom"]
exclude = ["bee*"]

[phases]
baking = ["sourdough"]

[requires]
tide-report = ["kiln"]

[aliases]
kiln = ["가마"]

[catalogue]
budget_bytes = 3000

[hint]
min_confidence = 0.25

[index]
repair_budget_ms = 60000
exact_tokens = false

[ledger]
query_chars = 9
rotate_bytes = 1000000
keep_files = 2

[ranking]
max_candidates = 5
keep_ratio = 0.5
miss_below = 0.1

[memory]
shadow = false
max_candidates = 3
keep_ratio = 0.7

[memory.gate]
min_requests = 41
min_cases = 1
min_samples = 2
min_needed = 0.75
max_unrelated = 0.5
max_outdated = 0.125
max_contradicting = 0.0625
max_contradicting_in_fixtures = 0.375
max_load = 0.875

[hook]
listing_bytes = 1500

[gateway]
read_only = true
wait_seconds = 20
start_timeout_seconds = 25.5
call_timeout_seconds = 60
"""
CHANGE = """\
version: 1
change: Shorten the descriptions
invariants:
  - recall not below the baseline
  - no entry lost
measure: [load, false_alarms]
adopt_when:
  - shortlist_recall >= baseline - 2%
roll_back_when:
  - any case worse
"""
FOLDERS = {"claude-code": "home/.claude", "pi": "home/.pi/agent", "opencode": "home/.config/opencode"}
# The user's own files, by their paths from the host's folder. A rule keeps Claude Code's `shed` from being moved.
HOSTS = {
    "claude-code": {
        "settings.json": '{\n    "model":"small",\n    "permissions": {"deny": ["mcp__shed__sell_tractor"]}\n}',
        "../.claude.json": '{"mcpServers": {"farm": {"command": "farm-server"}, "shed": {"command": "shed"}}}\n',
    },
    "codex": {
        "config.toml": "# Mine.\nmodel   = 'small'\n\n"
        "[mcp_servers.farm]\ncommand = 'farm-server' # local\ndisabled_tools = ['sell_tractor']\n",
        "AGENTS.md": "Be brief.\n",
    },
    "gemini": {
        "settings.json": '{\n\t// Mine.\n\t"model": {"name":"small"},\n'
        '\t"mcpServers": {"farm": {"command": "farm-server", "excludeTools": ["sell_tractor"]}}\n}',
        "GEMINI.md": "Be brief.",
    },
    "hermes": {
        "config.yaml": "# Mine.\nmodel:   'small'\n"
        "mcp_servers:\n  farm:\n    command: farm-server # local\n    tools:\n      exclude: [sell_tractor]\n",
    },
    "pi": {"mcp.json": '{"mcpServers": {"farm": {"command": "farm-server", "args":["--size", "barn"]}}, "x":"small"}'},
    "opencode": {
        "opencode.json": '{\n  // Mine.\n  "model":"small",\n'
        '  "mcp": {"farm": {"type": "local", "command": ["farm-server"], "environment": {"BARN": "north"}}}\n}\n',
    },
    "openclaw": {
        "openclaw.json": "{\n  // Mine.\n  agents: {defaults: {model:'small'}},\n"
        "  mcp: {servers: {farm: {command: 'farm-server', toolFilter: {exclude: ['sell_tractor']}}}},\n}\n",
    },
}
FARM_SERVER = f"""\
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    result = {{
        "initialize": {{"protocolVersion": "2025-06-18", "capabilities": {{"tools": {{}}}},
            "serverInfo": {{"name": "farm", "version": "1"}}, "instructions": "Shut every gate."}},
        "tools/list": {{"tools": {TOOLS!r}}},
    }}.get(request.get("method"))
    if "id" in request:
        body = {{"result": result}} if result else {{"error": {{"code": -32601, "message": "no such method"}}}}
        print(json.dumps({{"jsonrpc": "2.0", "id": request["id"], **body}}), flush=True)
"""


def lines(rows: list[Any]) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def skill_file(name: str) -> str:
    return f"---\nname: {name}\ndescription: {SKILLS[name]}\n---\nThe last step of {name}.\n"


def parts(sample: str) -> dict[str, str]:
    _, *found = re.split(r"^==> (.*) <==\n", (HERE / f"{sample}.txt").read_bytes().decode(), flags=re.MULTILINE)
    return {path: text[:-1] for path, text in zip(found[::2], found[1::2], strict=True)}


class World:
    """A throwaway home, index folder and project. Commands get no other environment."""

    def __init__(self, binary: Path, root: Path) -> None:
        self.root, self.path = root, str(root / "bin")
        for folder in ["bin", "home", "project/.git"]:
            (root / folder).mkdir(parents=True)
        shutil.copy(binary, root / "bin/skillroute")
        for name, code in [("farm-server", FARM_SERVER), ("summarize", "print('The stalls sell quince.')")]:
            self.write(f"bin/{name}", f"#!{sys.executable}\n{code}")
            (root / "bin" / name).chmod(0o755)
        self.unpack("inputs")

    def unpack(self, sample: str) -> None:
        """Hashes are left as they are, since only `install` and `uninstall` read them."""
        for path, text in parts(sample).items():
            same = re.fullmatch(r"\{\{same (\S+) (.+)\}\}", text)
            self.write(path, (parts(same[1])[same[2]] if same else text).replace("{{root}}", str(self.root)))

    def write(self, path: str, text: str) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(text.encode())

    def read(self, path: str) -> str:
        return (self.root / path).read_bytes().decode()

    def start(self, *words: str) -> subprocess.Popen[str]:
        env = {"HOME": str(self.root / "home"), "XDG_DATA_HOME": str(self.root / "data"), "PATH": self.path}
        command, pipe = [str(self.root / "bin/skillroute"), *words], subprocess.PIPE
        return subprocess.Popen(
            command, cwd=self.root / "project", env=env, stdin=pipe, stdout=pipe, stderr=pipe, text=True
        )

    def run(self, *words: str, stdin: str = "", code: int = 0) -> str:
        process = self.start(*words)
        said, warned = process.communicate(stdin)
        if process.returncode != code:
            raise SystemExit(f"{words} exited with {process.returncode}:\n{said}{warned}")
        return said

    def hook(self, host: str, conversation: str, event: dict[str, Any]) -> None:
        self.run("hook", host, stdin=json.dumps({"session_id": conversation, **event}))

    def ask_mcp(self, flags: list[str], method: str, params: dict[str, Any]) -> Any:
        client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "record", "version": "1"}}
        messages: list[dict[str, Any]] = [
            {"id": 1, "method": "initialize", "params": client},
            {"method": "notifications/initialized"},
            {"id": 2, "method": method, "params": params},
        ]
        with self.start("serve", *flags) as process:
            assert process.stdin and process.stdout
            process.stdin.write(lines([{"jsonrpc": "2.0", **message} for message in messages]))
            process.stdin.flush()
            return next(reply["result"] for reply in map(json.loads, process.stdout) if reply.get("id") == 2)

    def cache_tools(self, servers: str) -> None:
        arguments = {"name": "list", "arguments": {"kind": "tool", "group": "farm"}}
        listing = self.ask_mcp(["--servers", str(self.root / servers)], "tools/call", arguments)
        assert "feed_goats" in str(listing), listing

    def files(self, under: str = "") -> dict[str, str]:
        found = (path.relative_to(self.root) for path in sorted((self.root / under).rglob("*")) if path.is_file())
        kept = (path for path in found if not {"bin", "locks"} & set(path.parts) and path.suffix != ".idx")
        return {str(path): self.read(str(path)) for path in kept}


@contextmanager
def fresh(binary: Path) -> Iterator[World]:
    with tempfile.TemporaryDirectory() as scratch:
        yield World(binary, Path(scratch).resolve())


def prompt(host: str, text: str) -> dict[str, Any]:
    if host == "hermes":
        extra = {"user_message": text, "platform": "cli", "conversation_history": [], "shrinks_listing": True}
        return {"hook_event_name": "pre_llm_call", "extra": extra}
    return {"hook_event_name": "BeforeAgent" if host == "gemini" else "UserPromptSubmit", "prompt": text}


def build(world: World) -> None:
    world.run("build", "skills", "tools.json", "--memory", "notes")


def ledger(world: World) -> None:
    build(world)
    world.run("route", "--startup", "--conversation", "first")
    world.run("route", TIDE, "--conversation", "first")
    world.write(SETTINGS, QUICK + "[ledger]\nrotate_bytes = 1\n")
    world.run("load", "tide-report", "--conversation", "first")
    world.write(SETTINGS, QUICK)
    world.run("route", PHOTOS, "--conversation", "second")
    world.run("load", "kiln", "--conversation", "second")
    world.run("route", UNRELATED, "--conversation", "third")
    for index in (world.root / INDEX).glob("skill-*.idx"):
        index.unlink()
    world.run("route", "--all")
    world.run("route", "feed the goats", "--kind", "tool", "--conversation", "fourth")
    world.run("load", "feed_goats", "--kind", "tool", "--conversation", "fourth")
    world.run("route", "widget3 shelf3", "--kind", "memory")


def hints(world: World) -> None:
    """The ledger's lines, and the conversations, of a caller with a catalogue and of one with a tools array."""
    build(world)
    world.run("route", "--startup", "--conversation", "first")
    for query in [TIDE, UNRELATED]:
        world.run("route", query, "--hint", "--conversation", "first")
    world.run("load", "tide-report", "--conversation", "first")
    array = ["--kind", "tool", "--format", "anthropic", "--conversation", "second"]
    world.run("route", "good morning", "--with-search", *array)
    world.run("route", "count_eggs", "--search-call", *array)


def habits(world: World) -> None:
    """A programmer whose project is called Harbour Tide, and who does resize photos."""
    build(world)
    for thing in ["parser", "daemon", "cache", "queue", "socket", "logger", "timer", "router"]:
        for verb in ["restart", "rename"]:
            world.run("route", f"{verb} harbour tide {thing}", "--hint")
    for query in ["resize the photos", "compress these photos", "resize and compress my photos"]:
        world.run("route", query, "--hint")
        world.run("load", "image-resize")
    world.run("learn", "--kind", "skill")
    (world.root / INDEX / "ledger.jsonl").unlink()


def promoted(world: World, settings: str, own_cases: bool) -> None:
    gate = "".join(f"min_{what} = {LABELLED}\n" for what in ["requests", "cases", "samples"])
    world.write(SETTINGS, f"{QUICK}{settings}[memory.gate]\n{gate}")
    world.run("build", "--memory", "notes")
    queries = [f"widget{n} shelf{n}" for n in range(LABELLED + 1)]
    for query in queries:
        world.run("route", query, "--kind", "memory")
    rows = [{"query": queries[n], "required": [f"fact-{n}"], "stale": [], "overridden": []} for n in range(LABELLED)]
    world.write("project/labels.jsonl", lines(rows))
    world.run("memory", "label", "labels.jsonl")
    trials = [{**row, "stale": ["fact-14"], "overridden": ["fact-15"]} for row in rows]
    if own_cases:
        world.write("project/memory-cases.jsonl", lines(trials))
    world.run("memory", "promote", *(["--cases", "memory-cases.jsonl"] if own_cases else []))


def learned(world: World) -> None:
    build(world)
    pairs = [("zorblat the quuxes", "kiln"), ("frobnicate my wibbles", "loom"), ("snarf a plugh", "beehive")]
    rows = [{"query": query + end, "required": [name]} for end in ["", " again", " now"] for query, name in pairs]
    world.write("project/past.jsonl", lines(rows))
    world.run("learn", "--cases", "past.jsonl", "--kind", "skill")


def baseline(world: World) -> None:
    build(world)
    world.write("project/change.yaml", CHANGE)
    world.run("eval", "cases.jsonl", "--save", "baseline.json")
    world.run("eval", "cases.jsonl", "--baseline", "baseline.json", "--change", "change.yaml")


def settings(world: World) -> None:
    world.write(SETTINGS, EVERY_KEY)
    build(world)


def summaries(world: World) -> None:
    world.run("history", "chat.jsonl", "--strategy", "summary", "--budget", "50%", "--summarizer", "summarize")


def gateway(world: World) -> None:
    farm = {"command": "farm-server", "args": ["--barn"], "excludeTools": ["sell_*"]}
    world.write("project/servers.json", json.dumps({"mcpServers": {"farm": farm}}) + "\n")
    world.run("build", "skills")
    world.cache_tools("project/servers.json")
    (world.root / INDEX / "ledger.jsonl").unlink(missing_ok=True)


def furnish(world: World, host: str, folder: str) -> None:
    """Gives a host skills, a server, and settings in a layout that no program would write."""
    for name in list(SKILLS)[:3]:
        world.write(f"{folder}/skills/{name}/SKILL.md", skill_file(name))
    world.write(f"{folder}/skills/tide-report/ports.txt", "Busan\n")
    for name, text in HOSTS[host].items():
        world.write(os.path.normpath(f"{folder}/{name}"), text)


def trust_codex_hooks(world: World) -> None:
    """Writes what Codex's /hooks screen writes, and under approved/ the texts that it hashes."""
    config = world.read("home/.codex/config.toml")
    for event, [group] in json.loads(world.read("home/.codex/hooks.json"))["hooks"].items():
        label = re.sub("(?<=.)([A-Z])", r"_\1", event).lower()
        hook = {**group, "event_name": label, "hooks": [{**group["hooks"][0], "async": False}]}
        identity = json.dumps(hook, sort_keys=True, separators=(",", ":"))
        world.write(f"approved/{label}", identity)
        key = f"{world.root}/home/.codex/hooks.json:{label}:0:0"
        config += f"\n[hooks.state.'{key}']\ntrusted_hash = \"sha256:{sha256(identity)}\"\n"
    world.write("home/.codex/config.toml", config)


def install(world: World, host: str, variant: str) -> None:
    """Under before/ is the home as `uninstall` must leave it."""
    usual = FOLDERS.get(host, f"home/.{host}")
    folder = {"home": "home/elsewhere", "profile": f"{usual}/profiles/work"}.get(variant, usual)
    place = {"home": ["--home", str(world.root / folder)], "profile": ["--profile", "work"]}.get(variant, [])
    flags = {"shadow": ["--shadow"], "tools": ["--live", "--tools"]}.get(variant, ["--live"])
    if variant == "home":
        # Off the PATH, the agent is told the program's whole path.
        world.path = ""
    if variant == "profile":
        world.write(f"{INDEX}/profiles/work/skillroute.toml", QUICK)
    furnish(world, host, folder)
    before = world.files("home")
    world.run("install", host, "--yes", *place, *flags)
    is_approved = host == "codex" and variant != "waiting"
    if is_approved:
        trust_codex_hooks(world)
        world.run("install", host, "--yes", *flags)
    if variant == "tools":
        world.cache_tools(f"{folder}/skillroute/servers.json")
        (world.root / INDEX / "ledger.jsonl").unlink(missing_ok=True)
    installed = world.files()
    world.run("uninstall", host, "--yes", *place)
    after = world.files("home")
    # Codex's own approvals stay in its settings.
    assert after == before or is_approved and after.keys() == before.keys(), (host, variant)
    kept = {f"before/{path}": text for path, text in after.items() if installed[path] != text}
    for path, text in (installed | kept).items():
        world.write(path, text)


def hooked(world: World) -> None:
    """Claude Code in use: first in shadow, then live, with memories and a capsule."""
    host, load = "claude-code", {"hook_event_name": "PostToolUse", "tool_name": "Skill"}
    furnish(world, host, "home/.claude")
    world.run("build", "--memory", "notes")
    world.run("install", host, "--yes", "--shadow")
    world.hook(host, "watched", prompt(host, PHOTOS))
    world.hook(host, "watched", {**load, "tool_input": {"skill": "image-resize"}})
    world.run("install", host, "--yes", "--live")
    world.write("project/plan.md", "Sell jam.\n")
    world.run("capsule", "new", "--goal", "Open the shop.", "--source", "plan.md")
    capsule = world.read("project/CAPSULE.md")
    for heading, text in CAPSULE.items():
        capsule = capsule.replace(f"## {heading}\n", f"## {heading}\n{text}\n")
    world.write("project/CAPSULE.md", capsule)
    world.run("capsule", "check")
    world.run("capsule", "on")
    world.hook(host, "live", prompt(host, TIDE))
    world.hook(host, "live", {**load, "tool_input": {"skill": "tide-report"}})
    world.hook(host, "live", prompt(host, "thanks"))
    world.hook(host, "live", prompt(host, "which shelf3 does widget3 sit on in the storeroom downstairs?"))
    find = {"command": "skillroute skills claude-code find bake sourdough bread"}
    world.hook(host, "live", {**load, "tool_name": "Bash", "tool_input": find})


TUNED = (
    "[ranking]\nmax_candidates = 7\nkeep_ratio = 0.45\nmiss_below = 0.15\n"
    '[memory]\nmax_candidates = 4\nkeep_ratio = 0.7\n[aliases]\nfact-9 = ["gizmo"]\n'
)
VARIANTS = {"claude-code": ["shadow", "home"], "codex": ["waiting"], "hermes": ["profile"]}
SAMPLES: dict[str, Callable[[World], None]] = {
    **{
        make.__name__: make for make in [ledger, hints, learned, habits, baseline, settings, summaries, gateway, hooked]
    },
    "promoted": partial(promoted, settings="", own_cases=False),
    "promoted-tuned": partial(promoted, settings=TUNED, own_cases=True),
    **{
        f"install-{host}-{variant}".rstrip("-"): partial(install, host=host, variant=variant)
        for host in HOSTS
        for variant in ["", "tools", *VARIANTS.get(host, [])]
    },
}


def save(world: World, sample: str, places: dict[str, str]) -> None:
    """`places` says where each long text was first recorded."""
    files, inputs, root = world.files(), parts("inputs"), str(world.root)
    # A backup is named by its own hash, so that must be taken from another copy.
    hashed = [path for path in sorted(files, key=lambda path: "/backups/" in path) if root in files[path]]

    def portable(text: str) -> str:
        for path in hashed:
            text = text.replace(sha256(files[path]), f"{{{{sha256 {path}}}}}")
        return text.replace(root, "{{root}}")

    recorded = []
    for path, text in ((portable(path), portable(text)) for path, text in files.items() if inputs.get(path) != text):
        here = f"{sample} {path}"
        first = places.setdefault(text, here) if len(text) > 200 else here
        recorded.append(f"==> {path} <==\n{text if first == here else '{{same ' + first + '}}'}\n")
    (HERE / f"{sample}.txt").write_bytes("".join(recorded).encode())


def main() -> None:
    binary, release, *names = sys.argv[1:]
    (HERE / release).mkdir(exist_ok=True)
    places: dict[str, str] = {}
    for name in names or SAMPLES:
        with fresh(Path(binary)) as world:
            SAMPLES[name](world)
            save(world, f"{release}/{name}", places)
    with fresh(Path(binary)) as world:
        build(world)
        [index] = (world.root / INDEX).glob("skill-*.idx")
        shutil.copyfile(index, HERE / release / "skill.idx")


if __name__ == "__main__":
    main()
