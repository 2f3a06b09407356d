"""Writes benchmark sets of everyday requests, for registries that mix a user's language with English.

python3 eval/hints/mixed.py target/data FOLDER
python3 eval/score/hints.py target/release/skillroute FOLDER/*-test
"""

import argparse
import json
import random
import re
import tarfile
from pathlib import Path

EVERYDAY = Path(__file__).resolve().parent / "everyday"
# The skills that each language adds, and two libraries in English: one with long descriptions, and one with short ones.
NATIVE = {
    "en": "NomaDamas+k-skill",
    "ko": "NomaDamas+k-skill",
    "ja": "affaan-m+everything-claude-code/docs/ja-JP",
    "zh": "affaan-m+everything-claude-code/docs/zh-CN",
}
LONG, SHORT = "DevvGwardo+hermes-agent/skills", "Quill-Agent+Quill-Agent/skills"
PROGRAMMING = {
    "autonomous-ai-agents",
    "data-science",
    "devops",
    "dogfood",
    "github",
    "mcp",
    "mlops",
    "software-development",
}
FRONT_MATTER = re.compile(r"\A---\n(.*?\n)---\n(.*)", re.DOTALL)

Entry = dict[str, str]


def corpus(data: Path, work: Path) -> Path:
    if not (work / "skills").exists():
        with tarfile.open(data / "corpus/skills.tar.xz") as archive:
            archive.extractall(work, filter="data")
    return work / "skills"


def field(name: str, front_matter: str) -> str:
    found = re.search(rf"^{name}: *[>|]?-?(.*\n(?:\s.*\n)*)", front_matter, re.MULTILINE)
    return " ".join(found[1].split()).strip("\"'") if found else ""


def skills(folder: Path, without: set[str]) -> list[Entry]:
    entries = []
    for file in sorted(folder.rglob("SKILL.md")):
        parts = FRONT_MATTER.match(file.read_text(encoding="utf-8"))
        if parts and field("description", parts[1]) and not without.intersection(file.relative_to(folder).parts):
            name = field("name", parts[1]) or file.parent.name
            entries.append(
                {"id": name, "kind": "skill", "description": field("description", parts[1]), "body": parts[2]}
            )
    return entries


def requests(language: str, part: str) -> list[tuple[set[str], str]]:
    rows = (line.split("\t") for line in (EVERYDAY / f"{language}-{part}.tsv").read_text(encoding="utf-8").splitlines())
    return [(set(ids.split(",")) - {"-"}, query) for ids, query in rows]


def registries(root: Path, language: str) -> dict[str, list[Entry]]:
    """`wide` has everything. The others have nothing for programmers, so that talk about code needs none of them."""
    native = skills(root / NATIVE[language], set())
    asked_for = {it for part in ("fit", "test") for ids, _ in requests(language, part) for it in ids}
    everyday = [it for it in native if it["id"] in asked_for]
    return {
        "wide": native + skills(root / LONG, set()),
        "even": everyday + skills(root / SHORT, PROGRAMMING),
        "few": random.Random(1).sample(everyday, len(everyday) // 3) + skills(root / LONG, PROGRAMMING),
    }


def write_sets(root: Path, into: Path) -> list[Path]:
    folders = []
    for language in NATIVE:
        for mix, entries in registries(root, language).items():
            by_id = {it["id"]: it for it in entries}
            for part in ("fit", "test"):
                asked = [(ids, query) for ids, query in requests(language, part) if not ids or ids & by_id.keys()]
                cases = [{"query": query, "required": sorted(ids & by_id.keys())} for ids, query in asked]
                folders.append(into / f"{language}-{mix}-{part}")
                folders[-1].mkdir(parents=True, exist_ok=True)
                for name, rows in (("registry", list(by_id.values())), ("cases", cases)):
                    lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
                    (folders[-1] / f"{name}.jsonl").write_text(lines, encoding="utf-8")
    return folders


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that eval/data/make.py made")
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    write_sets(corpus(args.data, args.folder), args.folder)
