"""The installed module, beside the installed command."""

import asyncio
import copy
import dataclasses
import datetime
import gc
import importlib.metadata
import json
import multiprocessing
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pydantic
import pytest

import skillroute

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
COMMAND = Path(sys.executable).with_name("skillroute.exe" if sys.platform == "win32" else "skillroute")
SKILLS = [
    {"id": "tide", "description": "Tide tables", "body": "Read the gauge."},
    {"id": "knots", "description": "Tie a bowline"},
]
TOOLS = [
    {"name": name, "description": description, "input_schema": {"type": "object", "properties": {}}}
    for name, description in [("rooms.book", "Book a room"), ("send_mail", "Send an email"), ("pay", "Pay a bill")]
]


def as_json(result):
    return dataclasses.asdict(result, dict_factory=lambda fields: {name.rstrip("_"): it for name, it in fields})


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    for name in ("home", "scratch"):
        (tmp_path / name).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))


def command(index, *arguments):
    return json.loads(subprocess.check_output([COMMAND, "--index", index, *arguments, "--json"]))


def cases(name):
    return [json.loads(line) for line in (FIXTURES / "cases" / name).read_text(encoding="utf-8").splitlines()]


def ids(found):
    return [it.id for it in found]


def test_the_command_is_native_and_of_the_same_version():
    assert not COMMAND.read_bytes().startswith(b"#!")
    version = subprocess.check_output([COMMAND, "--version"], text=True).split()[-1]
    assert version == skillroute.__version__ == importlib.metadata.version("skillroute")


def test_entries_from_memory_leave_nothing_behind(tmp_path):
    router = skillroute.Router(entries=SKILLS, kind="skill")
    assert "tide" in router.startup().text
    answer = router.route("when is high tide?", hint=True, conversation="chat-1")
    assert (answer.outcome, answer.candidates[0].id) == ("hit", "tide") and "Tide tables" in answer.text
    assert router.route("when is high tide?", hint=True, conversation="chat-1").text == ""
    assert router.route("why did that fail?", hint=True).outcome == "miss"
    assert router.route("", everything=True).reason == "requested"
    assert "Read the gauge." in router.load("tide", conversation="chat-1").text
    assert router.evaluate([{"query": "high tide", "required": ["tide"]}]).recall.value == 1
    assert (router.stats().requests, router.stats().hints.followed) == (4, 1)

    del router
    gc.collect()
    assert [list((tmp_path / name).iterdir()) for name in ("home", "scratch")] == [[], []]


def test_entries_come_and_go_in_the_forms_that_programs_hold_them():
    @dataclasses.dataclass
    class Skill:
        name: str
        description: str
        tags: set

    router = skillroute.Router()
    assert router.add(Skill("sails", "Reef the mainsail", {"spinnaker"})) == ["sails"]
    assert router.add({"oars": "Row ashore", "pump": "Empty the bilge"}) == ["oars", "pump"]
    assert router.add(skill for skill in SKILLS) == ["tide", "knots"]
    router.remove("oars")
    router.add({"id": "pump", "description": "Inflate the dinghy \ud83d"})
    assert ids(router.list()) == ["knots", "pump", "sails", "tide"]
    assert [ids(router.search(word)) for word in ("spinnaker", "ashore", "bilge", "dinghy \ud83d")] == [
        ["sails"],
        [],
        [],
        ["pump"],
    ]


def test_an_index_folder_answers_as_the_command_does(tmp_path):
    index = tmp_path / "index"
    skillroute.Router(sources=FIXTURES / "skills", index=index)
    router = skillroute.Router(index=index)
    for query in ["write the release notes", "사진 크기 줄여줘", "hello"]:
        answer, printed = router.route(query), command(index, "route", query)
        assert (answer.text, dataclasses.asdict(answer.cost)) == (printed["text"], printed["cost"])
        assert [(it.id, it.score) for it in answer.candidates] == [
            (it["id"], it["score"]) for it in printed["candidates"]
        ]
    report = router.evaluate(cases("skills.jsonl"), hint=True)
    assert as_json(report) == command(index, "eval", FIXTURES / "cases/skills.jsonl", "--hint")
    assert {**as_json(router.stats()), "hosts": {}} == command(index, "stats")


def test_sources_are_followed_and_a_skipped_file_is_logged(tmp_path, caplog):
    (tmp_path / "skills/empty").mkdir(parents=True)
    skill = tmp_path / "skills/empty/SKILL.md"
    skill.write_text("")
    router = skillroute.Router(SKILLS, sources=[tmp_path / "skills"])
    assert "empty/SKILL.md: skipped: is empty" in caplog.text.replace("\\", "/")
    skill.write_text("---\nname: caulk\ndescription: Caulk the hull\n---\n")
    assert ids(router.route("caulk the hull").candidates) == ["caulk"]
    caplog.clear()
    skill.write_text("")
    assert router.route("caulk the hull").outcome == "miss" and "skipped: is empty" in caplog.text


def test_only_the_first_skipped_files_are_logged(tmp_path, caplog):
    for number in range(13):
        (tmp_path / f"skills/empty-{number}").mkdir(parents=True)
        (tmp_path / f"skills/empty-{number}/SKILL.md").write_text("")
    router = skillroute.Router(SKILLS, sources=tmp_path / "skills")
    assert (len(caplog.messages), len(router.build().notes)) == (11, 13) and caplog.messages[-1].startswith("3 more")


def test_settings_override_the_folders(tmp_path):
    (tmp_path / "skillroute.toml").write_text("exclude = ['knots']\n[aliases]\ntide = ['ebb']")
    router = skillroute.Router(SKILLS, index=tmp_path, settings={"aliases": {"tide": ["물때"]}}, ledger=False)
    assert (ids(router.list()), ids(router.search("물때")), router.search("ebb")) == (["tide"], ["tide"], [])
    router.route("tide")
    assert router.stats().requests == 0


def test_memory_is_only_watched(tmp_path):
    memories = ["Mara is allergic to walnuts", {"id": "move", "text": "We moved", "date": datetime.date(2026, 3, 1)}]
    router = skillroute.Router(memories, kind="memory", index=tmp_path)
    answer = router.route("who is allergic to walnuts?")
    assert answer.reason == "shadow" and "We moved (2026-03-01)" in answer.text
    assert json.loads((tmp_path / "ledger.jsonl").read_text())["shadow"]["candidates"] == [router.list()[0].id]


def test_a_reply_names_the_memories_that_it_drew_on(tmp_path):
    memories = [{"id": "nuts", "text": "Mara is allergic to walnuts"}, "The van takes diesel"]
    router = skillroute.Router(memories, kind="memory", index=tmp_path)
    assert "walnuts" in router.startup().text
    assert router.route("what can Mara not eat?", conversation="a", hint=True).text == ""
    assert router.observe("She is allergic to walnuts.", "a") == ["nuts"]
    with pytest.raises(skillroute.InvalidInput, match="route with this id first"):
        router.observe("Diesel.", "b")


@pytest.mark.parametrize("format", ["openai", "responses", "anthropic", "gemini", "bedrock", "mcp"])
def test_the_array_stays_and_a_call_leads_to_its_tool(format):
    router = skillroute.Router(entries=TOOLS, kind="tool")
    tools = router.tools("book a room", format=format, with_search=True, conversation="a")
    assert "rooms" in tools.hint + json.dumps(tools.messages) and not (tools.hint and tools.messages)
    result, same = router.search_tools(copy.deepcopy(tools), {"query": "pay"})
    assert "pay" in json.dumps(result) and same == tools
    call = router.resolve(tools, "call_tool", {"name": "rooms.book", "arguments": {"serial": 10**30}})
    assert (call.id, call.arguments, call.reply) == ("rooms.book", {"serial": 10**30}, None)
    wrong = router.resolve(tools, "pay_bill", "{}")
    assert wrong.id is None and wrong.is_error and '"name":"pay"' in wrong.reply
    assert router.stats().requests == 1
    assert router.tools("hello", format=format, with_search=True, conversation="a") == tools
    assert len(router.tools("hello", format=format).ids) == 3


def test_a_long_number_in_a_schema_is_kept():
    schema = {"type": "object", "properties": {"serial": {"enum": [10**30 + 1]}}}
    router = skillroute.Router([{"name": "stamp", "description": "Stamp it", "parameters": schema}], kind="tool")
    assert router.tools("stamp", format="anthropic")[0]["input_schema"] == schema
    assert router.tools("stamp", format="responses", with_search=True).messages[0]["tools"][0]["parameters"] == schema


def test_a_frameworks_tool_keeps_its_schema_and_a_search_says_what_it_found():
    class Place(pydantic.BaseModel):
        city: str

    weather = {"name": "날씨_조회", "description": "Look up the weather", "args_schema": Place}
    router = skillroute.Router([weather, *TOOLS, {"cachePoint": {"type": "default"}}], kind="tool")
    result, tools = router.search_tools(router.tools("hello", with_search=True), {"query": "날씨_조회, send_fax"})
    assert result.startswith("No tool is named send_fax.") and "Look up the weather" in result
    assert tools[0]["function"]["strict"] and tools[1]["function"]["strict"] and '"city"' in result
    with pytest.raises(skillroute.InvalidInput, match="with_search=True"):
        router.search_tools(router.tools("book a room"), "pay")


def test_evaluation_of_tools_charges_the_searches(tmp_path):
    router = skillroute.Router(sources=[FIXTURES / "tools"], kind="tool", index=tmp_path)
    printed = command(tmp_path, "eval", FIXTURES / "cases/tools.jsonl", "--kind", "tool", "--with-search")
    assert as_json(router.evaluate(cases("tools.jsonl"), with_search=True)) == printed


@pytest.mark.parametrize(
    ("call", "error", "said"),
    [
        (lambda: skillroute.Router([{"description": "x"}]), ValueError, "item 1 has no `id`"),
        (lambda: skillroute.Router([{"id": "x", "description": object()}]), ValueError, "object cannot be written"),
        (lambda: skillroute.Router(TOOLS), ValueError, "is a tool.*use the kind tool"),
        (lambda: skillroute.Router(kind="skil"), ValueError, "`skil`.*`skill`"),
        (lambda: skillroute.Router(settings={"hint": {"min_confidence": 60}}), ValueError, "`hint`.*from 0 to 1"),
        (lambda: skillroute.Router(sources=["no-such-folder"]), FileNotFoundError, "no-such-folder"),
        (lambda: skillroute.Router(index="no-such-folder"), FileNotFoundError, "no-such-folder; pass `sources`"),
        (lambda: skillroute.Router(SKILLS).load("tied"), LookupError, "did you mean tide"),
        (lambda: skillroute.Router(SKILLS).remove(["anchor"]), LookupError, '"anchor"'),
        (lambda: skillroute.Router(SKILLS).route("x", phase="late"), ValueError, 'no phase "late"'),
        (lambda: skillroute.Router(SKILLS).tools("x"), ValueError, "use the kind tool"),
        (lambda: skillroute.Router(TOOLS, kind="tool").tools("x", format="claude"), ValueError, "`anthropic`"),
        (lambda: skillroute.Router(SKILLS).evaluate([{"query": "x"}]), ValueError, "case 1 has no `required`"),
    ],
)
def test_an_exception_names_the_cause(call, error, said):
    with pytest.raises(error, match=said) as raised:
        call()
    assert isinstance(raised.value, skillroute.Error)


def test_threads_and_tasks_share_a_router_while_it_changes():
    router = skillroute.Router(SKILLS)

    def turn(number):
        router.add({"id": f"berth-{number}", "description": f"Moor at berth{number}"})
        found = router.route(f"berth{number}", conversation=number % 3).candidates[0].id
        router.remove(found)
        return found

    async def tasks():
        return await asyncio.gather(*(asyncio.to_thread(turn, number) for number in range(100, 140)))

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(turn, range(100))) == [f"berth-{number}" for number in range(100)]
    assert asyncio.run(tasks()) == [f"berth-{number}" for number in range(100, 140)]
    assert (ids(router.list()), router.stats().requests) == (["knots", "tide"], 140)


@pytest.mark.skipif(sys.platform == "win32", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_worker_can_index_and_evaluate():
    router = skillroute.Router(sources=[FIXTURES / "skills"])
    router.route("hello")

    def work():
        router.add(SKILLS)
        sys.exit(router.evaluate(cases("skills.jsonl")).cases != len(cases("skills.jsonl")))

    worker = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    worker.start()
    worker.join(120)
    assert (worker.exitcode, router.stats().requests) == (0, 1)
