"""Sets of personal memories. Each person's store is a `group`, and a question is asked of its own group only."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from clones import Clone
from rows import Files, Row

# LoCoMo's questions of this category rest on a false premise.
ADVERSARIAL = 5
PERSONAS = "academic_researcher|content_writer|financial_analyst|marketing_manager|software_engineer"


def memory(group: str, name: str, body: str, date: str) -> Row:
    return {"id": f"{group}/{name}", "kind": "memory", "body": body, "date": date, "group": group}


def sessions(conversation: Row) -> Iterator[tuple[int, str]]:
    """Each session's number and date."""
    for number in sorted(int(key[8:]) for key in conversation if re.fullmatch(r"session_\d+", key)):
        day = conversation[f"session_{number}_date_time"].split(" on ")[1]
        yield number, datetime.strptime(day, "%d %B, %Y").date().isoformat()


def turns(evidence: str | list[str]) -> list[str]:
    """A few are written as `D:11:26` or `D30:05`."""
    return [f"D{session}:{int(turn)}" for session, turn in re.findall(r"D:?(\d+):(\d+)", str(evidence))]


def questions(sample: Row, citing: dict[str, list[str]]) -> Iterator[Row]:
    """Those for which exactly one memory stands for each turn of the evidence."""
    for it in sample["qa"]:
        needed = [citing.get(turn, []) for turn in turns(it["evidence"])]
        if it["category"] != ADVERSARIAL and needed and all(len(ids) == 1 for ids in needed):
            required = list(dict.fromkeys(ids[0] for ids in needed))
            yield {
                "query": it["question"],
                "required": required,
                "group": sample["sample_id"],
                "answer": str(it["answer"]),
            }


def locomo_facts(clone: Clone) -> Files:
    files: Files = {"registry": [], "cases": []}
    for sample in json.loads(clone.text("data/locomo10.json")):
        citing = defaultdict(list)
        for number, date in sessions(sample["conversation"]):
            facts = [it for its in sample["observation"][f"session_{number}_observation"].values() for it in its]
            for place, (fact, evidence) in enumerate(facts, 1):
                files["registry"].append(row := memory(sample["sample_id"], f"O{number}.{place}", fact, date))
                for turn in turns(evidence):
                    citing[turn].append(row["id"])
        files["cases"] += questions(sample, citing)
    return files


def locomo_turns(clone: Clone) -> Files:
    files: Files = {"registry": [], "cases": [], "conversations": []}
    for sample in json.loads(clone.text("data/locomo10.json")):
        group, conversation, citing, messages = sample["sample_id"], sample["conversation"], {}, []
        for number, date in sessions(conversation):
            for it in conversation[f"session_{number}"]:
                text = it["text"].strip() + (f" [shares {it['blip_caption']}]" if it.get("blip_caption") else "")
                files["registry"].append(row := memory(group, it["dia_id"], f"{it['speaker']}: {text}", date))
                citing[it["dia_id"]] = [row["id"]]
                role = "user" if it["speaker"] == conversation["speaker_a"] else "assistant"
                messages.append({"id": row["id"], "role": role, "name": it["speaker"], "content": text, "date": date})
        files["conversations"].append({"id": group, "messages": messages})
        files["cases"] += questions(sample, citing)
    return files


def cited(evidence: Any) -> Iterator[int]:
    """Every `session_id`, however deep."""
    if isinstance(evidence, dict) and "session_id" in evidence:
        yield evidence["session_id"]
    elif isinstance(evidence, dict | list):
        for it in evidence.values() if isinstance(evidence, dict) else evidence:
            yield from cited(it)


def retractions(question: Row, log: list[Row]) -> Iterator[tuple[int, int]]:
    """Each session that asserted an item which is to be forgotten, with the later one that took it back."""
    for forgotten in (question.get("forgetting_evidence") or {}).get("forgotten_items", []):
        asserted: list[int] = []
        for it in (it for it in log if it["session_id"] < forgotten["session_id"]):
            details = it["operation_details"] or {}
            item = details.get("item")
            is_about = (item.get("description") if isinstance(item, dict) else item) == forgotten["value"]
            if details.get("old_item") == forgotten["value"] or (is_about and it["operation"] == "delete"):
                asserted.clear()
            elif is_about:
                asserted.append(it["session_id"])
        yield from ((number, forgotten["session_id"]) for number in asserted)


def memora(clone: Clone) -> Files:
    """A memory is what the user shared in one session. The questions are those about tasks and tastes."""
    files: Files = {"registry": [], "cases": []}
    for path, asked in clone.documents(rf"data/(weekly|monthly)/({PERSONAS})/evaluation_questions_\w+\.json").items():
        _, period, persona, _ = path.split("/")
        group, ids = f"{period}-{persona}", {}
        log = list(clone.documents(rf"data/{period}/{persona}/conversations/session_\d+\.json").values())
        for it in log:
            shared = [
                turn["message"]
                for turn in it["conversation"]
                if turn["speaker"] == "user_agent" and turn.get("share_memory")
            ]
            if shared:
                files["registry"].append(row := memory(group, f"s{it['session_id']}", " ".join(shared), it["date"]))
                ids[it["session_id"]] = row["id"]
        for it in (it for its in asked["questions"].values() for it in its):
            needed = sorted(set(cited(it["memory_evidence"])))
            if it["question_id"].startswith(("activity_todos", "pref_")) and needed and ids.keys() >= set(needed):
                pairs = [(old, new) for old, new in retractions(it, log) if old not in needed]
                retracted = {ids[old]: ids[new] for old, new in pairs if old in ids and new in ids}
                required = [ids[number] for number in needed]
                files["cases"].append(
                    {"query": it["question"], "required": required, "retracted_by": retracted, "group": group}
                )
    return files
