"""Sets of tools, from benchmarks of function calling. Each pools the tools that its source offers a few at a time."""

import csv
import io
import json
import random
import re
from collections import Counter, defaultdict
from typing import Any

from clones import Clone
from rows import Files, Row, parse_lines, unambiguous

JSON_TYPES = {"dict": "object", "float": "number", "tuple": "array", "any": "string"}
# A model judged which of FunctionChat's tools do one job, and which withheld ones are too near to a pooled one.
SAME_JOB = {"add_note", "getCryptocurrencyPrice", "sendEmail", "search_flight"}
TOO_NEAR = SAME_JOB | {
    "compare_it_device_prices",
    "compare_office_supplies_prices",
    "find_nearest_emergency_room_by_location",
    "registerFriendBirthday",
    "schedule_meeting",
    "setTimer",
}


def tool(name: str, description: str, schema: Row) -> Row:
    schema = schema or {"type": "object", "properties": {}}
    return {"id": name, "kind": "tool", "name": name, "description": description, "input_schema": schema}


def with_json_types(part: Any) -> Any:
    if not isinstance(part, dict):
        return part
    return {
        key: JSON_TYPES.get(it, it) if key == "type" and isinstance(it, str) else with_json_types(it)
        for key, it in part.items()
    }


def bfcl(clone: Clone) -> Files:
    """Names that end alike, as `weather.get_forecast` and `getForecast` do, are one tool: the most needed."""
    variants: dict[str, Counter[str]] = defaultdict(Counter)
    labelled = []

    def job(name: str) -> str:
        return name.split(".")[-1].replace("_", "").lower()

    for part in ("simple", "multiple", "parallel", "parallel_multiple"):
        folder, file = "berkeley-function-call-leaderboard/bfcl_eval/data", f"BFCL_v4_live_{part}.json"
        tests, answers = (parse_lines(clone.text(f"{folder}/{it}{file}")) for it in ("", "possible_answer/"))
        for test, answer in zip(tests, answers, strict=True):
            needed = list(dict.fromkeys(name for call in answer["ground_truth"] for name in call))
            for it in test["function"]:
                variants[job(it["name"])][json.dumps(it)] += it["name"] in needed
            # Where there is a system prompt, the request alone does not say what is needed.
            if len(messages := test["question"][0]) == 1:
                labelled.append((messages[0]["content"], list(dict.fromkeys(map(job, needed)))))
    chosen = {name: json.loads(its.most_common(1)[0][0]) for name, its in variants.items()}
    tools = [tool(it["name"], it["description"], with_json_types(it["parameters"])) for it in chosen.values()]
    cases = unambiguous((query, [chosen[it]["name"] for it in jobs]) for query, jobs in labelled)
    return {"registry": sorted(tools, key=lambda it: it["id"]), "cases": cases}


def function_chat(clone: Clone) -> Files:
    """A request needs nothing if the source asks it both with and without its tool, and the pool lacks that."""
    singles, decisions = (
        parse_lines(clone.text(f"data/FunctionChat-{it}.jsonl")) for it in ("Singlecall", "CallDecision")
    )
    pool: dict[str, Row] = {}
    for it in (it["function"] for single in singles for offer in single["tools"] for it in offer["content"]):
        if it["name"] not in SAME_JOB:
            pool.setdefault(it["name"], tool(it["name"], it["description"], it["parameters"]))
    labelled = [(it["content"], [single["function_name"]]) for single in singles for it in single["query"]]
    asked = [(it["category"], it["input_messages"][-1]["content"], it["ground_truth"]) for it in decisions]
    called = {query: truth["tool_calls"][0]["function"]["name"] for sort, query, truth in asked if sort == "CALL"}
    unserved = {query for query, name in called.items() if name not in pool and name not in TOO_NEAR}
    labelled += [(query, []) for sort, query, _ in asked if sort == "REJECT" and query in unserved]
    return {"registry": list(pool.values()), "cases": unambiguous(labelled)}


def live_mcp_servers(clone: Clone) -> dict[str, list[Row]]:
    servers = json.loads(clone.text("tools/LiveMCPTool/tools.json"))
    return {name: it["tools"] for server in servers for name, it in server["tools"].items()}


def live_mcp(clone: Clone) -> Files:
    servers, tools = live_mcp_servers(clone), []
    # These servers repeat tools of another.
    for copier, original in (("desktop-commander", "filesystem"), ("arxiv-mcp-server", "mcp-simple-arxiv")):
        servers[copier] = [it for it in servers[copier] if it["name"] not in {it["name"] for it in servers[original]}]
    for server, its in servers.items():
        own = (tool(it["name"], it["description"] or "", it["inputSchema"]) for it in its)
        tools += [it | {"id": f"{server}/{it['name']}", "group": server} for it in own]

    def required(task: Row) -> list[str]:
        """A label is a bare name. If several servers have it, prefer one that the task uses, then a basic one."""
        names = [re.sub(r"^\d+\.", "", it).strip() for it in task["Annotator Metadata"]["Tools"].split("\n")]
        choices = [its for name in names if (its := [it for it in tools if it["name"] == name])]
        used = {its[0]["group"] for its in choices if len(its) == 1}
        meant = (
            max(its, key=lambda it: (it["group"] in used, it["group"] in ("filesystem", "fetch"))) for its in choices
        )
        return list(dict.fromkeys(it["id"] for it in meant))

    tasks = json.loads(clone.text("annotated_data/all_annotations.json"))
    return {"registry": tools, "cases": unambiguous((it["Question"], ids) for it in tasks if (ids := required(it)))}


def plugins(clone: Clone) -> list[Row]:
    described = json.loads(clone.text("dataset/plugin_des.json"))
    return [tool(name, it, {}) for name, it in described.items()]


def metatool_awareness(clone: Clone) -> Files:
    tests = json.loads(clone.text("dataset/tmp_dataset/Task1.json"))
    cases = unambiguous((it["query"], [it["tool"]] if it["label"] == "positive" else []) for it in tests)
    return {"registry": plugins(clone), "cases": cases}


def metatool_single(clone: Clone) -> Files:
    """A seeded sample of the requests is scored, and another stands for past use."""
    tests = csv.DictReader(io.StringIO(clone.text("dataset/data/all_clean_data.csv")))
    cases = unambiguous((it["Query"], [it["Tool"]]) for it in tests)
    random.Random(0).shuffle(cases)
    return {"registry": plugins(clone), "cases": cases[:2000], "usage": cases[2000:3000]}


def github_tools(clone: Clone) -> list[Row]:
    return list(clone.documents(r"pkg/github/__toolsnaps__/[^/]+\.snap").values())
