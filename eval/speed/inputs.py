"""The registries, queries and ledgers that the speed benchmark runs on."""

import json
import random
import re
import tarfile
import uuid
from collections.abc import Iterable
from pathlib import Path

SLICE_CHARS = 1500
DESCRIPTION = re.compile(r"^description:[ \t>|-]*(.*(?:\n[ \t].*)*)", re.MULTILINE)


def unpack_corpus(data: Path, work: Path) -> Path:
    """Returns the tree of 11,785 skills."""
    if not (work / "skills").exists():
        with tarfile.open(data / "corpus/skills.tar.xz") as archive:
            archive.extractall(work, filter="data")
    return work / "skills"


def source_bytes(source: Path) -> int:
    return source.stat().st_size if source.is_file() else sum(f.stat().st_size for f in source.rglob("SKILL.md"))


def folder_bytes(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def read_skills(tree: Path) -> list[dict[str, str]]:
    skills = []
    for number, path in enumerate(sorted(tree.rglob("SKILL.md"))):
        header, _, body = path.read_text(encoding="utf-8", errors="replace").partition("\n---")
        described = DESCRIPTION.search(header)
        description = " ".join(described.group(1).split()) if described else ""
        name = path.parent.name
        skills.append({"id": f"{name}-{number}", "name": name, "description": description, "body": body})
    return skills


def derive(skills: list[dict[str, str]], count: int, path: Path) -> Path:
    """Writes `count` entries, each a real skill's name and description with its own slice of that skill's body."""
    if not path.exists():
        seeded = random.Random(1)
        with path.open("w", encoding="utf-8") as lines:
            for number in range(count):
                skill = seeded.choice(skills)
                start = seeded.randrange(max(1, len(skill["body"]) - SLICE_CHARS))
                body = skill["body"][start : start + SLICE_CHARS]
                entry = skill | {"id": f"{skill['name']}-{number}", "kind": "skill", "body": body}
                lines.write(json.dumps(entry, ensure_ascii=False) + "\n")
    return path


def real_queries(data: Path, count: int) -> list[str]:
    """A seeded sample of the requests in the labelled skill sets."""
    files = sorted(data.glob("bench/sets/skills/*/cases.jsonl"))
    lines = [line for file in files for line in file.read_text(encoding="utf-8").split("\n") if line]
    return random.Random(1).sample([json.loads(line)["query"] for line in lines], count)


def write_lines(values: Iterable[object], path: Path) -> Path:
    path.write_text("".join(json.dumps(value) + "\n" for value in values))
    return path


def write_batch(queries: list[str], path: Path) -> Path:
    return write_lines(({"id": number, "query": query} for number, query in enumerate(queries)), path)


def repeat_ledger(ledger: Path, lines: int, folder: Path) -> None:
    """Makes an index folder whose ledger is a real one, repeated to this many lines."""
    real = ledger.read_bytes().splitlines(keepends=True)
    folder.mkdir(exist_ok=True)
    (folder / "ledger.jsonl").write_bytes(b"".join(real[n % len(real)] for n in range(lines)))


def spread_ledger(ledger: Path, lines: int, folder: Path) -> None:
    """The same as real use would leave it: a line a minute, in short conversations that overlap, with some loads."""
    routes = [line for line in map(json.loads, ledger.read_bytes().splitlines()) if line.get("candidates")]
    seeded, written = random.Random(1), list[object]()
    while len(written) < lines:
        number, route = len(written), seeded.choice(routes)
        time_ms = routes[0]["time_ms"] - 60_000 * (lines - number)
        own = {"time_ms": time_ms, "conversation": str(uuid.UUID(int=number // 10 + seeded.randrange(3)))}
        written.append(route | own | {"request": f"{number:012x}"})
        if seeded.random() < 0.2:
            load = {"version": 1, "type": "load", "kind": "skill", "id": seeded.choice(route["candidates"])}
            written.append(load | own | {"bytes": 8000, "tokens": 2000, "estimated": False})
    folder.mkdir(exist_ok=True)
    write_lines(written, folder / "ledger.jsonl")
