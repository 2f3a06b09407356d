"""Sets of skills, with the requests that each repository keeps as its own tests or examples."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import yaml  # type: ignore[import-untyped, unused-ignore]
from clones import Clone
from rows import Files, Row, unambiguous

SKILLS = r"skills/[^/]+/SKILL\.md"
FRONT_MATTER = re.compile(r"---\n(.*?\n)---\s*\n(.*)", re.DOTALL)


class Label(NamedTuple):
    query: str
    # None where the source says only which skill is wrong.
    required: list[str] | None
    forbidden: str | None = None


def parts(text: str) -> tuple[Row, str]:
    """A skill's front matter and body."""
    if not (found := FRONT_MATTER.fullmatch(text)):
        return {}, text
    try:
        return yaml.safe_load(found[1]), found[2]
    except yaml.YAMLError:
        return dict(re.findall(r"^(name|description): *(.*)", found[1], re.MULTILINE)), found[2]


def skill(path: str, text: str) -> Row:
    (front, body), folder = parts(text), path.split("/")[-2]
    description = front.get("description", "").strip()
    return {"id": folder, "kind": "skill", "name": front.get("name", folder), "description": description, "body": body}


def registry(clone: Clone, pattern: str = SKILLS) -> list[Row]:
    return [skill(path, text) for path, text in clone.texts(pattern).items()]


def merged(skills: list[Row], labels: Iterable[Label]) -> Files:
    """Joins the labels of each request. A request stays if it has an answer, and the registry holds that answer."""
    ids, by_query, cases = {it["id"] for it in skills}, defaultdict(list), []
    for label in labels:
        if ids.issuperset(label.required or []):
            by_query[label.query.strip()].append(label)
    for query, its in by_query.items():
        required = sorted({name for it in its for name in it.required or []})
        forbidden = sorted({it.forbidden for it in its if it.forbidden})
        if any(it.required is not None for it in its) and set(required).isdisjoint(forbidden):
            cases.append({"query": query, "required": required} | ({"forbidden": forbidden} if forbidden else {}))
    return {"registry": skills, "cases": cases}


def agent_skills(clone: Clone, asker: Clone | None = None) -> Files:
    def labels() -> Iterator[Label]:
        for tests in (asker or clone).documents(r"evals/cases/[^/]+\.json").values():
            triggers = tests.get("trigger", {})
            yield from (Label(it["prompt"], [tests["skill_name"]]) for it in triggers.get("positive", []))
            for it in triggers.get("negative", []):
                yield Label(it["prompt"], [it["owner"]] if it.get("owner") else None, tests["skill_name"])

    return merged(registry(clone), labels())


def dotnet(clone: Clone) -> Files:
    def labels() -> Iterator[Label]:
        for path, text in clone.texts(r"tests/[^/]+/[^/]+/eval\.yaml").items():
            owner = path.split("/")[2]
            for it in yaml.safe_load(text)["scenarios"]:
                is_own = it.get("expect_activation", True)
                yield Label(it["prompt"], [owner]) if is_own else Label(it["prompt"], None, owner)

    return merged(registry(clone, f"plugins/[^/]+/{SKILLS}"), labels())


def k_skill(clone: Clone) -> Files:
    """The requests are the quoted bullets under "When to use". They are cut from the bodies."""
    skills, labels = registry(clone, r"[^/]+/SKILL\.md"), []
    instructions = clone.texts(r"[^/]+/instruction\.md")
    for entry in skills:
        kept, heading = [], ""
        for line in instructions[f"{entry['id']}/instruction.md"].split("\n"):
            heading = line if line.startswith("## ") else heading
            if heading.lower().startswith("## when to use") and (
                bullet := re.fullmatch(r'\s*- ["“]([^"“”]+)["”]\s*', line)
            ):
                labels.append(Label(bullet[1], [entry["id"]]))
            else:
                kept.append(line)
        entry["body"] = "\n".join(kept)
    return merged(skills, labels)


def marketing(clone: Clone) -> Files:
    """A test that expects the skill to pass the work on is not a request for that skill."""
    passes_on = re.compile(r"defer|hand.?off to|should redirect|out of scope", re.IGNORECASE)
    tests = clone.documents(r"skills/[^/]+/evals/evals\.json")
    own = ((path, it) for path in tests for it in tests[path]["evals"] if not passes_on.search(it["expected_output"]))
    return merged(registry(clone), (Label(it["prompt"], [path.split("/")[1]]) for path, it in own))


def nvidia(clone: Clone) -> Files:
    """Tests of a skill's safety are left out, and so is a template that asks which skill applies."""
    of_safety = re.compile(r"secur|safety|inject|secret|credential|destructive")

    def labels() -> Iterator[Label]:
        for path, tests in clone.documents(r"skills/[^/]+/evals/evals\.json").items():
            for it in tests if isinstance(tests, list) else tests.get("evals") or tests.get("cases", []):
                query, needed = it.get("question") or it.get("prompt", ""), it.get("expected_skill")
                is_left_out = of_safety.search(str(it.get("id"))) or "Identify which TAO skill applies" in query
                if "expected_skill" in it and not is_left_out:
                    yield Label(query, [needed]) if needed else Label(query, None, path.split("/")[1])

    return merged(registry(clone), labels())


def product_management(clone: Clone) -> Files:
    def label(owner: str, it: Row) -> Label:
        if it["expect"] == "trigger":
            return Label(it["q"], [owner])
        if it.get("near_miss_of"):
            return Label(it["q"], [it["near_miss_of"]], owner)
        return Label(it["q"], [] if it.get("notes", "").startswith("Unrelated") else None, owner)

    tests = clone.documents(r"skills/[^/]+/evals/trigger-fixtures\.json").values()
    return merged(registry(clone), (label(its["skill"], it) for its in tests for it in its["queries"]))


def swe_workflow(clone: Clone) -> Files:
    """Requests that were mined from the skills are left out, and so is `skill-router`, which lists all the others."""
    held_out, mined = (json.loads(clone.text(f"evals/routing-{it}.json"))["cases"] for it in ("heldout", "dataset"))
    tests = [it for it in held_out + [it for it in mined if it["kind"] == "trivial"] if len(it["accept"]) == 1]
    labels = (Label(it["prompt"], [] if it["accept"] == ["NONE"] else it["accept"]) for it in tests)
    return merged([it for it in registry(clone) if it["id"] != "skill-router"], labels)


CJK = "[\u3001-\u30ff\u3400-\u9fff\uac00-\ud7af]"


def in_english(entry: Row) -> Row:
    """Cuts what is left of the original language, which a request could match without being translated."""
    description = re.sub(rf"""["'「][^"'「」]*{CJK}[^"'「」]*["'」],? ?""", "", entry["description"])
    sentences = [it for it in re.split(r"(?<=[.!?]) ", description) if not re.search(CJK, it)]
    lines = [it for it in entry["body"].split("\n") if not re.search(CJK, it)]
    return entry | {"description": " ".join(sentences), "body": "\n".join(lines).strip()}


def across(english: list[Row], originals: list[Row], quoted: str) -> Files:
    """The phrases that the original descriptions quote, as requests for the English skills."""
    ids = {it["id"] for it in english}
    phrases = ((phrase, it["id"]) for it in originals for phrase in re.findall(quoted, it["description"]))
    # A phrase that holds the skill's English name needs no translating.
    foreign = [(it, name) for it, name in phrases if re.search(CJK, it) and name.replace("-", " ") not in it.lower()]
    cases = unambiguous((phrase, [name]) for phrase, name in foreign if name in ids)
    return {"registry": [in_english(it) for it in english], "cases": cases}


def cookbook(clone: Clone, language: str) -> Files:
    return across(registry(clone, f"plugins/en/{SKILLS}"), registry(clone, f"plugins/{language}/{SKILLS}"), "「(.+?)」")


def harness(clone: Clone) -> Files:
    # The English of these teams is a word-for-word rendering, or has no descriptions.
    unreadable = {*range(12, 16), *range(27, 31), *range(69, 76), *range(78, 91)}

    def teams(language: str) -> Iterator[Row]:
        for path, text in clone.texts(rf"{language}/[^/]+/\.claude/skills/[^/]+/skill\.md").items():
            entry, team = skill(path, text), path.split("/")[1]
            if int(team.split("-")[0]) not in unreadable:
                body = re.sub(r"(?ims)^## Test Scenario.*?(?=^## |\Z)", "", entry["body"])
                yield entry | {"id": f"{team}/{entry['id']}", "body": body}

    return across(list(teams("en")), list(teams("ko")), "'(.+?)'")
