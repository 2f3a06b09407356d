"""Has a released binary write the samples that the tests in this folder open.

Usage: python3 tests/release/record.py BINARY FOLDER

A sample is one text file that holds several, each under a line `==> PATH <==` and followed by one extra newline.
It has only what differs from the sample `inputs`. `{{root}}` stands for the scratch folder, and `{{sha256 PATH}}` for
the hash of a file that names that folder. Indexes and locks are left out, since they are made again.
"""

import hashlib
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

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
FACTS = 16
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
# Objects whose keys are data.
MAPS = {"fallback_reasons", "omitted", "offered_never_loaded", "missed"}
# Fields that come and go with the ranking or the machine.
INCIDENTAL = re.compile(r"\.expanded|\.warnings|\.repaired|\.systemMessage")


def lines(rows: list[Any]) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def skill_file(name: str) -> str:
    return f"---\nname: {name}\ndescription: {SKILLS[name]}\n---\nThe last step of {name}.\n"


def inputs() -> dict[str, str]:
    facts = [{"id": f"fact-{n}", "body": f"widget{n} sits on shelf{n}", "date": "2026-01-05"} for n in range(FACTS)]
    chat = [
        {"role": role, "content": f"Stall {turn}: " + text * 4}
        for turn in range(1, 10)
        for role, text in [("user", "what shall we put on it? "), ("assistant", "We decided on jam and rope. ")]
    ]
    cases = [{"id": name, "query": SKILLS[name], "required": [name]} for name in list(SKILLS)[:5]]
    return {
        SETTINGS: QUICK,
        **{f"project/skills/{name}/SKILL.md": skill_file(name) for name in SKILLS},
        "project/tools.json": json.dumps({"tools": TOOLS}) + "\n",
        "project/notes/facts.jsonl": lines(facts),
        "project/cases.jsonl": lines(cases),
        "project/chat.jsonl": lines(chat),
    }


class World:
    """A throwaway home, index folder and project. Commands get no other environment."""

    def __init__(self, binary: Path, root: Path, out: Path) -> None:
        self.root, self.out, self.path = root, out, str(root / "bin")
        shutil.rmtree(root, ignore_errors=True)
        for folder in ["bin", "home", "project/.git"]:
            (root / folder).mkdir(parents=True)
        (root / "bin/skillroute").hardlink_to(binary)
        for name, code in [("farm-server", FARM_SERVER), ("summarize", "print('The stalls sell quince.')")]:
            self.write(f"bin/{name}", f"#!{sys.executable}\n{code}")
            (root / "bin" / name).chmod(0o755)
        for path, text in inputs().items():
            self.write(path, text)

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

    def save(self, name: str, files: dict[str, str] | None = None) -> None:
        files, common = files or self.files(), {} if name == "inputs" else inputs()
        text = "".join(f"==> {path} <==\n{text}\n" for path, text in files.items() if common.get(path) != text)
        # A backup is named by its own hash, so that must be taken from another copy.
        for path in sorted(files, key=lambda path: "/backups/" in path):
            if str(self.root) in files[path]:
                text = text.replace(sha256(files[path]), f"{{{{sha256 {path}}}}}")
        (self.out / f"{name}.txt").write_bytes(text.replace(str(self.root), "{{root}}").encode())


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
    world.save("ledger")


def promoted(world: World, name: str, settings: str, own_cases: bool) -> None:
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
    world.save(name)


def learned(world: World) -> None:
    build(world)
    pairs = [("zorblat the quuxes", "kiln"), ("frobnicate my wibbles", "loom"), ("snarf a plugh", "beehive")]
    rows = [{"query": query + end, "required": [name]} for end in ["", " again", " now"] for query, name in pairs]
    world.write("project/past.jsonl", lines(rows))
    world.run("learn", "--cases", "past.jsonl", "--kind", "skill")
    world.save("learned")


def baseline(world: World) -> None:
    build(world)
    world.write("project/change.yaml", CHANGE)
    world.run("eval", "cases.jsonl", "--save", "baseline.json")
    world.run("eval", "cases.jsonl", "--baseline", "baseline.json", "--change", "change.yaml")
    world.save("baseline")


def settings(world: World) -> None:
    world.write(SETTINGS, EVERY_KEY)
    build(world)
    world.save("settings")


def summaries(world: World) -> None:
    world.run("history", "chat.jsonl", "--strategy", "summary", "--budget", "50%", "--summarizer", "summarize")
    world.save("summaries")


def gateway(world: World) -> None:
    farm = {"command": "farm-server", "args": ["--barn"], "excludeTools": ["sell_*"]}
    world.write("project/servers.json", json.dumps({"mcpServers": {"farm": farm}}) + "\n")
    world.run("build", "skills")
    world.cache_tools("project/servers.json")
    (world.root / INDEX / "ledger.jsonl").unlink(missing_ok=True)
    world.save("gateway")
    tools = world.ask_mcp(["--servers", "servers.json", "--pin", "farm/count_eggs"], "tools/list", {})["tools"]
    listed = {"bridge": world.ask_mcp([], "tools/list", {})["tools"], "gateway": tools}
    schemas = {way: {tool["name"]: bare(tool["inputSchema"]) for tool in tools} for way, tools in listed.items()}
    (world.out / "mcp-tools.json").write_text(json.dumps(schemas, indent=1) + "\n")


def bare(schema: Any) -> Any:
    """Without its wording, which may change."""
    if isinstance(schema, dict):
        return {key: bare(value) for key, value in schema.items() if key != "description"}
    return schema


def furnish(world: World, host: str, folder: str) -> None:
    """Gives a host skills, a server, and settings in a layout that no program would write."""
    for name in list(SKILLS)[:3]:
        world.write(f"{folder}/skills/{name}/SKILL.md", skill_file(name))
    world.write(f"{folder}/skills/tide-report/ports.txt", "Busan\n")
    if host == "hermes":
        farm = "mcp_servers:\n  farm:\n    command: farm-server # local\n    tools:\n      exclude: [sell_tractor]\n"
        world.write(f"{folder}/config.yaml", f"# Mine.\nmodel:   'small'\n{farm}")
    elif host == "codex":
        farm = "[mcp_servers.farm]\ncommand = 'farm-server' # local\ndisabled_tools = ['sell_tractor']\n"
        world.write(f"{folder}/config.toml", f"# Mine.\nmodel   = 'small'\n\n{farm}")
    elif host == "gemini":
        farm = '"mcpServers": {"farm": {"command": "farm-server", "excludeTools": ["sell_tractor"]}}'
        world.write(f"{folder}/settings.json", f'{{\n\t// Mine.\n\t"model": {{"name":"small"}},\n\t{farm}\n}}')
    else:
        rules = '"permissions": {"deny": ["mcp__farm__sell_tractor"]}'
        world.write(f"{folder}/settings.json", f'{{\n    "model":"small",\n    {rules}\n}}')
        world.write("home/.claude.json", '{"mcpServers": {"farm": {"command": "farm-server"}}}\n')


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
    usual = "home/." + host.removesuffix("-code")
    folder = {"home": "home/elsewhere", "profile": f"{usual}/profiles/work"}.get(variant, usual)
    place = {"home": ["--home", str(world.root / folder)], "profile": ["--profile", "work"]}.get(variant, [])
    flags = {"shadow": ["--shadow"], "tools": ["--live", "--tools"]}.get(variant, ["--live"])
    if variant == "tools":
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
        world.path = str(world.root / "bin")
        world.cache_tools(f"{folder}/skillroute/servers.json")
        (world.root / INDEX / "ledger.jsonl").unlink(missing_ok=True)
    installed = world.files()
    world.run("uninstall", host, "--yes", *place)
    after = world.files("home")
    # Codex's own approvals stay in its settings.
    assert after == before or is_approved and after.keys() == before.keys(), (host, variant)
    kept = {f"before/{path}": text for path, text in after.items() if installed[path] != text}
    world.save("-".join(filter(None, ["install", host, variant])), installed | kept)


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
    world.save("hooked")


def command_lines(world: World, words: list[str]) -> Iterator[list[str]]:
    """Enough lines to use every argument, flag and listed value in the help of `words` and its subcommands."""
    text = world.run(*words, "--help")
    sections = dict(re.findall(r"^([A-Z][\w ]+):\n((?:(?: .*)?\n)+)", text, re.MULTILINE))
    items = "".join(sections.get(title, "") for title in ["Arguments", "Options", "Global options"])
    choices: list[list[list[str]]] = []
    for item in re.split(r"^(?=  [<\[-]|      --)", items, flags=re.MULTILINE)[1:]:
        head = re.split(r"  |\n", item.strip())[0]
        flags, meta = re.findall(r"(?<![\w\[<])--?[a-z][a-z-]*", head), re.findall(r"[<\[]([A-Z|_]+)[>\]]", head)
        listed = re.search(r"\[possible values: (.*?)\]", item, re.DOTALL)
        values = re.split(r",\s+", listed[1]) if listed else re.findall(r"^ +- ([\w-]+)", item, re.MULTILINE)
        values = ["skill", "tool", "memory"] if meta[:1] == ["KIND"] else values or ["1"]
        if not flags:
            choices.insert(sum(not choice[0][0].startswith("-") for choice in choices), [[value] for value in values])
        elif not meta and not {"--help", "--version"} & set(flags):
            choices.append([[flag] for flag in flags])
        elif meta:
            twice = world.start(*words, *[flags[-1], values[0]] * 2, "--help").communicate()[0]
            choices.append([[flag, value] * (2 if "Usage:" in twice else 1) for flag in flags for value in values])
    for turn in range(max(map(len, choices))):
        line = words + [word for choice in choices for word in choice[turn % len(choice)]]
        assert "Usage:" in world.run(*line, "--help"), line
        yield line
    for name in re.findall(r"^  ([a-z]+)", sections.get("Commands", ""), re.MULTILINE):
        if name != "help":
            yield from command_lines(world, [*words, *(["codex"] if words == ["skills"] else []), name])


def fields(value: Any, path: str) -> Iterator[str]:
    """Each path in `value` with its type, as in `.candidates[].id string`."""
    names = {dict: "object", list: "array", str: "string", bool: "boolean", int: "integer", float: "number"}
    yield f"{path or '.'} {names.get(type(value), 'any')}"
    if isinstance(value, list):
        for item in value:
            yield from fields(item, path + "[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from fields(item, f"{path}.{'*' if path.rpartition('.')[2] in MAPS else key}")


def replies(world: World, calls: list[dict[str, Any]]) -> Iterator[str]:
    """Runs the calls of one scene in order. `only` and `also` narrow and widen the fields that are promised."""
    for number, call in enumerate(calls, 1):
        for path, text in call.get("write", {}).items():
            world.write(path, text if isinstance(text, str) else lines(text))
        for path in call.get("remove", []):
            shutil.rmtree(world.root / path)
        stdin = call.get("stdin", [])
        said = world.run(
            *call["run"], stdin=stdin if isinstance(stdin, str) else lines(stdin), code=call.get("exit", 0)
        )
        found: list[str] = []
        while call.get("fields", True) and said.strip():
            value, end = json.JSONDecoder().raw_decode(said.lstrip())
            found, said = [*found, *fields(value, "")], said.lstrip()[end:]
        only, also = re.compile(call.get("only", "")), re.compile(call.get("also", "$^"))
        promised = (
            field for field in found if only.match(field) and (also.match(field) or not INCIDENTAL.search(field))
        )
        yield from (f"{number} {field}\n" for field in dict.fromkeys(promised))


def unpack(world: World, name: str) -> None:
    """Only for what `replies` reads, so hashes are left as they are."""
    text = (world.out / f"{name}.txt").read_bytes().decode().replace("{{root}}", str(world.root))
    _, *parts = re.split(r"^==> (.*) <==\n", text, flags=re.MULTILINE)
    for path, content in zip(parts[::2], parts[1::2], strict=True):
        world.write(path, content[:-1])


def main() -> None:
    binary, out = (Path(word).resolve() for word in sys.argv[1:])
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(shutil.copy(binary, scratch))

        def fresh() -> World:
            return World(program, Path(scratch).resolve() / "world", out)

        fresh().save("inputs")
        for record in [ledger, learned, baseline, settings, summaries, gateway, hooked]:
            record(fresh())
        promoted(fresh(), "promoted", "", own_cases=False)
        tuned = "[ranking]\nmax_candidates = 7\nkeep_ratio = 0.45\nmiss_below = 0.15\n"
        tuned += "[memory]\nmax_candidates = 4\nkeep_ratio = 0.7\n"
        promoted(fresh(), "promoted-tuned", tuned, own_cases=True)
        variants = {"claude-code": ["shadow", "home"], "codex": ["waiting"], "gemini": [], "hermes": ["profile"]}
        for host, own in variants.items():
            for variant in ["", "tools", *own]:
                install(fresh(), host, variant)
        (out / "command-lines.txt").write_text("".join(" ".join(line) + "\n" for line in command_lines(fresh(), [])))

        recorded = []
        for name, scene in json.loads(Path(__file__).with_name("scenes.json").read_text()).items():
            world = fresh()
            unpack(world, scene["sample"])
            recorded += [f"{name} {line}" for line in replies(world, scene["calls"])]
        (out / "fields.txt").write_text("".join(recorded))


if __name__ == "__main__":
    main()
