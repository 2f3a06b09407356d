#!/usr/bin/env python3
"""Makes the data behind the benchmarks, from the public repositories and commits that eval/DATA.md lists.

It needs git, and the packages of requirements.txt beside it.
"""

import argparse
import json
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import corpus
import memories
import skills
import talk
import tools
from clones import Clone, pinned
from rows import Files, Row

ROOT = Path(__file__).resolve().parents[2]
PARTS = ("skills", "workflows", "cross-language", "tools", "memory", "changes", "talk", "corpus")
# Each set's conversion, and the repositories that it takes.
SETS: dict[str, tuple[Callable[..., Files], str]] = {
    "skills/agent-skills-en": (skills.agent_skills, "SamWang32191/agent-skills"),
    "skills/dotnet-skills": (skills.dotnet, "dotnet/skills"),
    "skills/k-skill-ko": (skills.k_skill, "NomaDamas/k-skill"),
    "skills/marketingskills": (skills.marketing, "coreyhaines31/marketingskills"),
    "skills/nvidia-skills": (skills.nvidia, "NVIDIA/skills"),
    "skills/pm-skills": (skills.product_management, "product-on-purpose/pm-skills"),
    "workflows/swe-workflow": (skills.swe_workflow, "SWEStash/swe-workflow-skills"),
    "cross-language/cookbook-ja-en": (partial(skills.cookbook, language="ja"), "wasabeef/claude-code-cookbook"),
    "cross-language/cookbook-ko-en": (partial(skills.cookbook, language="ko"), "wasabeef/claude-code-cookbook"),
    "cross-language/cookbook-zh-en": (partial(skills.cookbook, language="zh-cn"), "wasabeef/claude-code-cookbook"),
    "cross-language/harness-ko-en": (skills.harness, "jinifor/harness-100"),
    "cross-language/zh-to-en": (skills.agent_skills, "SamWang32191/agent-skills ofull37/cn-agent-skills"),
    "tools/bfcl-live": (tools.bfcl, "ShishirPatil/gorilla"),
    "tools/functionchat-ko-reject": (tools.function_chat, "kakao/FunctionChat-Bench"),
    "tools/livemcpbench": (tools.live_mcp, "icip-cas/LiveMCPBench"),
    "tools/metatool-awareness": (tools.metatool_awareness, "HowieHwong/MetaTool"),
    "tools/metatool-single": (tools.metatool_single, "HowieHwong/MetaTool"),
    "memory/locomo-facts": (memories.locomo_facts, "snap-research/LoCoMo"),
    "memory/locomo-turns": (memories.locomo_turns, "snap-research/LoCoMo"),
    "changes/memora-updates": (memories.memora, "geniesinc/Memora"),
}


def write(file: Path, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)


def write_rows(file: Path, rows: list[Row]) -> None:
    write(file, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=ROOT / "target/data", help="default: target/data")
    where = "a folder of clones named OWNER+NAME, to which missing ones are added (default: target/clones)"
    parser.add_argument("--clones", type=Path, default=ROOT / "target/clones", help=where)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    args = parser.parse_args()
    page = (ROOT / "eval/DATA.md").read_text(encoding="utf-8")
    clones = pinned(page, args.clones)

    def credited(name: str) -> Clone:
        clone = clones[name]
        for path, licence in clone.contents(clone.paths(corpus.LICENCE)).items():
            write(args.data / "licences" / clone.label / path, licence)
        return clone

    def under(heading: str) -> list[Clone]:
        section = next(it for it in re.split(r"(?m)^## ", page) if it.startswith(heading))
        return [credited(name) for name in pinned(section, args.clones)]

    write(args.data / "DATA.md", page.encode())
    for name, (convert, sources) in SETS.items():
        if name.split("/")[0] in args.only:
            files = convert(*map(credited, sources.split()))
            for stem, rows in files.items():
                numbered = [{"id": str(number)} | row for number, row in enumerate(rows, 1)]
                write_rows(args.data / f"bench/sets/{name}/{stem}.jsonl", numbered)
            print(f"{name}: {len(files['registry']):,} entries, {len(files['cases']):,} requests", flush=True)
    if "talk" in args.only:
        for clone in under("Real prompts"):
            write_rows(args.data / f"bench/talk/{clone.label}.jsonl", prompts := talk.prompts(clone))
            print(f"talk/{clone.label}: {len(prompts):,} prompts", flush=True)
    if "tools" in args.only:
        lists = {"github-mcp-server": tools.github_tools(credited("github/github-mcp-server"))}
        lists |= {
            f"livemcpbench/{it}": its for it, its in tools.live_mcp_servers(clones["icip-cas/LiveMCPBench"]).items()
        }
        for name, its in lists.items():
            file = args.data / f"corpus/tools/{re.sub(r'[^A-Za-z0-9/_-]', '_', name)}.json"
            write(file, json.dumps({"tools": its}, ensure_ascii=False, indent=1).encode())
    if "corpus" in args.only:
        (args.data / "corpus").mkdir(exist_ok=True)
        print(f"corpus: {corpus.write(under('Real skills'), args.data / 'corpus/skills.tar.xz'):,} skills")


if __name__ == "__main__":
    main()
