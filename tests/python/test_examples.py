"""The example agents, with the official SDKs, against a model that refuses a changed array."""

import re
import shutil
import subprocess
import sys

import openai
import pytest
from strict_model import CHECKOUT, Call, StrictModel, names, through


@pytest.mark.parametrize("example", ["openai_agent.py", "anthropic_agent.py"])
def test_an_agent_uses_a_hint_searches_recovers_and_loads_a_skill(example, tmp_path):
    for folder in ("examples", "fixtures/skills", "fixtures/tools"):
        shutil.copytree(CHECKOUT / folder, tmp_path / folder)

    def mail(**arguments):
        return lambda request: through(re.search(r"mail_send_\w{8}", request.text)[0], **arguments)(request)

    script = [
        through("get-weather-forecast", city="Osaka"),
        None,
        # No word of the second prompt leads to the tool that it needs.
        Call("search_tools", {"query": "mail.send"}),
        mail(),
        mail(to=["jun@example.com"], subject="Rain", body="Bring a coat"),
        None,
        Call("load_skill", {"id": "release-notes"}),
    ]
    prompts = ["weather forecast for Osaka", "let Jun know", "write the release notes for 2.4"]
    command = [sys.executable, f"examples/{example}", "mock", "fixtures", *prompts]
    with StrictModel(*script) as model:
        keys = {"OPENAI_API_KEY": "none", "ANTHROPIC_API_KEY": "none"}
        env = {"HOME": str(tmp_path), "OPENAI_BASE_URL": model.url, "ANTHROPIC_BASE_URL": model.url, **keys}
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr

    weather, _, wrong, _, corrected, _, hinted, loaded = model.requests
    assert {"search_tools", "load_skill"} <= set(names(weather))
    assert len([tool for tool in weather.tools if not tool.get("defer_loading")]) == 5
    assert "`to` is required" in corrected.text
    assert re.findall(r"^  (\S+) ", done.stdout, re.M) == ["get-weather-forecast", "mail.send", "load_skill"]

    skill = next((CHECKOUT / "fixtures/skills").rglob("release-notes/SKILL.md")).read_text()
    assert "release-notes" in weather.text
    assert hinted.text.count("- release-notes: ") > wrong.text.count("- release-notes: ")
    assert skill not in hinted.text and skill in loaded.text


def test_the_model_does_refuse_a_changed_array():
    with StrictModel() as model:
        client = openai.OpenAI(base_url=model.url, api_key="none")

        def send(name):
            tools = [{"type": "function", "function": {"name": name}}]
            client.chat.completions.create(model="mock", messages=[{"role": "user", "content": "Hi"}], tools=tools)

        send("first")
        with pytest.raises(openai.BadRequestError):
            send("second")
        send("first")
