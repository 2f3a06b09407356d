"""The requests that hints are fitted on, each against a registry and with the entries that it needs there."""

import json
import random
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import mixed

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
# Prompts to a coding agent need none of these sets' skills, and neither do the requests of the sets beside each.
OTHER_DOMAINS = {
    "k-skill-ko": ["dotnet-skills", "nvidia-skills"],
    "marketingskills": ["dotnet-skills", "nvidia-skills", "k-skill-ko"],
    "nvidia-skills": ["marketingskills", "k-skill-ko"],
    "pm-skills": ["nvidia-skills", "k-skill-ko"],
    "metatool-single": [],
}
# Corpus registries of 9 to 824 skills that have nothing to do with programming.
UNRELATED = {
    "legal": "anthropics+knowledge-work-plugins/legal",
    "sales": "anthropics+knowledge-work-plugins/sales",
    "quality": "alirezarezvani+claude-skills/ra-qm-team",
    "business": "anthropics+knowledge-work-plugins/small-business",
    "advisor": "alirezarezvani+claude-skills/c-level-advisor",
    "music": "bitwize-music-studio+claude-ai-music-skills",
    "science": "K-Dense-AI+claude-scientific-skills",
    "medical": "aipoch+medical-research-skills",
    "privacy": "mukul975+Privacy-Data-Protection-Skills",
}
# What shares requests or entries is left out together, and so are translations of one another.
FAMILIES = {
    "cookbook-ja-en": "cookbook",
    "cookbook-ko-en": "cookbook",
    "cookbook-zh-en": "cookbook",
    "zh-to-en": "agent-skills-en",
    "metatool-awareness": "metatool-single",
}
STYLES = {"careful": "coding", "office": "terse"}
SMALL_TALK = ("chat", "everyday")


@dataclass
class Example:
    # case: a set's own. amid: the same after a line of talk. talk: real. fixture: ours. stray: another domain's.
    role: str
    query: str
    origin: str
    required: list[str] = field(default_factory=list)
    # Known for our own talk.
    language: str = ""


@dataclass
class Registry:
    name: str
    # A folder of the benchmark, or: variant, namesakes, unrelated, everyday.
    group: str
    family: str
    source: Path
    examples: list[Example]

    @property
    def kind(self) -> str:
        return "tool" if self.group == "tools" else "skill"


def read_jsonl(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def read_talk(data: Path) -> list[Example]:
    talk = []
    for file in sorted((data / "bench/talk").glob("*.jsonl")):
        talk += [Example("talk", row["query"], file.stem) for row in read_jsonl(file) if not row["skill_loaded"]]
    for file in sorted((FIXTURES / "talk").glob("*.txt")):
        language, style = file.stem.split("-")
        lines = file.read_text(encoding="utf-8").splitlines()
        talk += [Example("fixture", line, STYLES.get(style, style), language=language) for line in lines]
    return talk


def read_registries(data: Path, work: Path, talk: list[Example]) -> list[Registry]:
    seeded = random.Random(1)

    def some(examples: list[Example], most: int) -> list[Example]:
        return seeded.sample(examples, min(most, len(examples)))

    folders = [it for it in sorted((data / "bench/sets").glob("*/*")) if it.parent.name not in ("memory", "changes")]
    folders.append(FIXTURES / "namesakes")
    cases = {
        it.name: [Example("case", row["query"], it.name, row["required"]) for row in read_jsonl(it / "cases.jsonl")]
        for it in folders
    }
    remarks = [it.query for it in talk if it.role == "talk" and len(it.query) < 80]
    registries = []
    for folder in folders:
        name, source = folder.name, folder / "registry.jsonl"
        group, family = "namesakes" if name == "namesakes" else folder.parent.name, FAMILIES.get(name, name)
        strays = [Example("stray", it.query, o) for o in OTHER_DOMAINS.get(name, []) for it in some(cases[o], 50)]
        needless = talk + strays if name in OTHER_DOMAINS else []
        examples = some(cases[name], 500) + some(needless, 500) if group == "tools" else cases[name] + needless
        registries.append(Registry(name, group, family, source, examples))
        if group not in ("skills", "workflows"):
            continue
        for it in some([it for it in cases[name] if it.required], 60):
            examples.append(Example("amid", f"{seeded.choice(remarks)}. {it.query}", name, it.required))
        # Many users have only a few skills, or descriptions without bodies.
        entries = read_jsonl(source)
        for size, has_bodies in ((4, True), (12, False), (len(entries), False)):
            kept = [it if has_bodies else {**it, "body": ""} for it in seeded.sample(entries, size)]
            variant = work / f"{name}-{size}.jsonl"
            variant.write_text("".join(json.dumps(it) + "\n" for it in kept), encoding="utf-8")
            ids = {it["id"] for it in kept}
            theirs = [it for it in cases[name] if not it.required or ids.intersection(it.required)]
            registries.append(
                Registry(variant.stem, "variant", family, variant, some(theirs, 150) + some(needless, 500))
            )

    corpus = mixed.corpus(data, work)
    registries += [Registry(it, "unrelated", it, corpus / at, some(talk, 400)) for it, at in UNRELATED.items()]
    for folder in mixed.write_sets(corpus, work):
        language, mix, part = folder.name.split("-")
        if part == "fit":
            family = f"everyday-{language}"
            examples = [
                Example("case", it["query"], family, it["required"]) for it in read_jsonl(folder / "cases.jsonl")
            ]
            own = [it for it in talk if it.language == language]
            # Talk about code may rightly match the skills of a wide registry.
            examples += [it for it in own if it.origin in SMALL_TALK] if mix == "wide" else some(talk, 400) + own
            registries.append(Registry(folder.name, "everyday", family, folder / "registry.jsonl", examples))
    return registries
