"""Records the command lines, JSON fields and MCP tools of a binary, as what later ones must keep.

Usage: PYTHONPATH=tests/upgrade python3 tests/contract/record_contract.py BINARY
"""

import json
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from record import World, fresh, lines

HERE = Path(__file__).parent
# Objects whose keys are data.
MAPS = {"fallback_reasons", "omitted", "offered_never_loaded", "missed"}
# Fields that come and go with the ranking or the machine.
INCIDENTAL = re.compile(r"\.expanded|\.warnings|\.repaired|\.systemMessage")


def bare(schema: Any) -> Any:
    """Without its wording, which may change."""
    if isinstance(schema, dict):
        return {key: bare(value) for key, value in schema.items() if key != "description"}
    return schema


def mcp_tools(world: World) -> dict[str, Any]:
    world.unpack("a35200e/gateway")
    ways = {"bridge": [], "gateway": ["--servers", "servers.json", "--pin", "farm/count_eggs"]}
    listed = {way: world.ask_mcp(flags, "tools/list", {})["tools"] for way, flags in ways.items()}
    return {way: {tool["name"]: bare(tool["inputSchema"]) for tool in tools} for way, tools in listed.items()}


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


def main() -> None:
    binary = Path(sys.argv[1])
    with fresh(binary) as world:
        (HERE / "command-lines.txt").write_text("".join(" ".join(line) + "\n" for line in command_lines(world, [])))
        (HERE / "mcp-tools.json").write_text(json.dumps(mcp_tools(world), indent=1) + "\n")
    recorded = []
    for name, scene in json.loads((HERE / "scenes.json").read_text()).items():
        with fresh(binary) as world:
            world.unpack(scene["sample"])
            recorded += [f"{name} {line}" for line in replies(world, scene["calls"])]
    (HERE / "fields.txt").write_text("".join(recorded))


if __name__ == "__main__":
    main()
