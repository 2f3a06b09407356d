"""The example agents, with the official SDKs, against a scripted model on loopback."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
sys.path.append(str(CHECKOUT / "eval/hosts"))
from mock_model import Call, MockModel  # noqa: E402


def names(request):
    return [tool.get("function", tool)["name"] for tool in request.tools]


@pytest.mark.parametrize("example", ["openai_agent.py", "anthropic_agent.py"])
def test_an_agent_recovers_from_a_wrong_array_and_loads_a_skill(example, tmp_path):
    for folder in ("examples", "fixtures/skills", "fixtures/tools"):
        shutil.copytree(CHECKOUT / folder, tmp_path / folder)
    model = MockModel()
    model.begin(
        [
            lambda _: Call("get-weather-forecast", {"city": "Osaka"}),
            lambda _: None,
            # No word of the second prompt leads to the tool that it needs.
            lambda _: Call("search_tools", {"query": "send an email"}),
            lambda request: Call(next(name for name in names(request) if re.match("mail.send", name)), {"to": "a"}),
            lambda _: None,
            lambda _: Call("load_skill", {"id": "release-notes"}),
        ]
    )
    prompts = ["weather forecast for Osaka", "let Jun know", "write the release notes for 2.4"]
    keys = {"OPENAI_API_KEY": "none", "ANTHROPIC_API_KEY": "none"}
    env = {"HOME": str(tmp_path), "OPENAI_BASE_URL": model.url, "ANTHROPIC_BASE_URL": model.url, **keys}
    command = [sys.executable, f"examples/{example}", "mock", "fixtures", *prompts]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=300)
    model.shutdown()
    assert done.returncode == 0, done.stderr

    weather, _, wrong, grown, _, hinted, loaded = requests = model.requests
    assert {"search_tools", "load_skill", "get-weather-forecast"} <= set(names(weather))
    assert not any(name.startswith("mail") for name in names(wrong))
    assert "  mail.send " in done.stdout and "mail.send" not in names(grown)
    for before, after in zip(requests, requests[1:], strict=False):
        assert after.tools[: len(before.tools)] == before.tools
    assert len(loaded.tools) < 47 / 3

    skill = next((CHECKOUT / "fixtures/skills").rglob("release-notes/SKILL.md")).read_text()
    assert "release-notes" in weather.text and "- release-notes: " not in wrong.text
    assert "- release-notes: " in hinted.text and skill not in hinted.text and skill in loaded.text
