"""Each host: how it is pointed at the mock, and what its command line and requests look like."""

from __future__ import annotations

import atexit
import json
import re
import socket
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from http.client import HTTPConnection
from itertools import takewhile
from pathlib import Path

from agent import TURN_SECONDS, Agent, merge_json, npm_install, write
from mock_model import Call, Json, Request
from scenario import load, shown


class Hermes(Agent):
    name, version, package = "hermes", "0.19.0", "hermes-agent[mcp]"
    program = "bin/hermes"
    skills_folder = ".hermes/skills"
    # This version has no project skills.
    project_folder = ""
    entry_pattern = r"^    - (\S+): (.*)"
    ready_mark, has_commands_on_screen = "❯", True
    summary_mark = "[CONTEXT COMPACTION"
    listing_pattern = r"## Skills \(mandatory\).*</available_skills>\n\n[^\n]*"

    @classmethod
    def fetch_commands(cls, folder: Path) -> list[list[str]]:
        pip = [str(folder / "bin/pip"), "install", "--quiet", f"{cls.package}=={cls.version}"]
        return [[sys.executable, "-m", "venv", str(folder)], pip]

    def configure(self, url: str) -> None:
        self.env |= {"OPENAI_API_KEY": "dummy"}
        write(
            self.home / ".hermes/config.yaml",
            f"model:\n  provider: custom\n  default: mock\n  base_url: {url}/v1\n  api_key: dummy\n"
            "  context_length: 1000000\nsecurity:\n  tirith_enabled: false\n  allow_lazy_installs: false\n"
            "model_catalog:\n  enabled: false\n"
            # Hermes would otherwise start a review in the background on the tenth turn.
            "memory:\n  nudge_interval: 0\n",
        )

    def arguments(self, prompt: str) -> list[str]:
        return ["chat", "-Q", "-q", prompt, *(["-c"] if self.started else [])]

    def shell(self, command: str) -> Call:
        return Call("terminal", {"command": command})

    def fixed_part(self, body: Json) -> object:
        return body["messages"][0], body["tools"]

    def compact(self) -> None:
        self.turn("Go on.", [lambda _: replace(self.shell("true"), context_tokens=900_000)])


class ClaudeCode(Agent):
    name, version, package = "claude-code", "2.1.358", "@anthropic-ai/claude-code"
    program = "node_modules/@anthropic-ai/claude-code-*/claude"
    skills_folder = project_folder = ".claude/skills"
    entry_pattern = r"^- (\S+?)(?: \(\S+\))?(?:: (.*)|$)"
    summary_mark = "This session is being continued"
    listing_pattern = (
        r"The following skills are available for use with the Skill tool:\n\n.*?(?=\n\n|\n</system-rem|\Z)"
    )

    def configure(self, url: str) -> None:
        self.env |= {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy", "DISABLE_AUTOUPDATER": "1"}
        self.env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_TELEMETRY": "1"}
        write(self.home / ".claude/settings.json", '{\n  "permissions": {\n    "defaultMode": "default"\n  }\n}\n')

    def arguments(self, prompt: str) -> list[str]:
        # Only this form of output has the notices of hooks.
        output = ["--output-format", "stream-json", "--verbose"]
        return [*(["--continue"] if self.started else []), *output, "-p", "--", prompt]

    def shell(self, command: str) -> Call:
        return Call("Bash", {"command": command})

    def fixed_part(self, body: Json) -> object:
        return body["system"], body["tools"]

    def compact(self) -> None:
        self.run([self.executable, *self.arguments("/compact")])


class Codex(Agent):
    name, version, package = "codex", "0.177.3", "@openai/codex"
    program = "node_modules/@openai/codex-*/vendor/*/*/codex"
    skills_folder = project_folder = ".agents/skills"
    entry_pattern = r"^- (\S+): (.*?) ?\(file: "
    ready_mark, has_notices_on_screen = "for shortcuts", True
    summary_mark = "Another language model started"
    listing_pattern = r"<skills_instructions>.*</skills_instructions>"

    def configure(self, url: str) -> None:
        self.env |= {"MOCK_KEY": "dummy"}
        write(
            self.home / ".codex/config.toml",
            'model_provider = "mock"\ncheck_for_update_on_startup = false\n\n'
            "[analytics]\nenabled = false\n\n[features]\napps = false\n\n"
            f'[model_providers.mock]\nname = "mock"\nbase_url = "{url}/v1"\n'
            'env_key = "MOCK_KEY"\nwire_api = "responses"\n',
        )

    def arguments(self, prompt: str) -> list[str]:
        return ["exec", "--skip-git-repo-check", *(["resume", "--last"] if self.started else []), "--", prompt]

    def shell(self, command: str) -> Call:
        return self.script("exec_command", {"cmd": command, "login": False})

    @staticmethod
    def script(tool: str, arguments: Json) -> Call:
        """The default model reaches most tools through JavaScript."""
        return Call("exec", f"text(await tools.{tool}({json.dumps(arguments)}));")

    def fixed_part(self, body: Json) -> object:
        opening = takewhile(lambda item: item.get("role") == "developer", body["input"])
        return [item.get("tools") or item["content"] for item in opening]

    def compact(self) -> None:
        self.run([self.executable, "-c", "model_auto_compact_token_limit=1", *self.arguments("Go on.")])


class Gemini(Agent):
    name, version, package = "gemini", "0.72.0", "@google/gemini-cli"
    program = "node_modules/@google/gemini-cli/bundle/gemini.js"
    skills_folder = project_folder = ".gemini/skills"
    ready_mark, has_commands_on_screen = " skills ", True
    summary_mark = "Thanks for the additional context"
    listing_pattern = r"# Available Agent Skills.*</available_skills>"

    def configure(self, url: str) -> None:
        self.env |= {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": url, "GEMINI_CLI_TRUST_WORKSPACE": "true"}
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            # Without a terminal to ask in, Gemini CLI drops every tool that would need approval.
            "tools": {"allowed": ["activate_skill"]},
        }
        write(self.home / ".gemini/settings.json", json.dumps(settings, indent=2) + "\n")

    def arguments(self, prompt: str) -> list[str]:
        return [*(["--resume", "latest"] if self.started else []), f"--prompt={prompt}"]

    def shell(self, command: str) -> Call:
        return Call("run_shell_command", {"command": command})

    def fixed_part(self, body: Json) -> object:
        return body["systemInstruction"], body["tools"]

    def compact(self) -> None:
        merge_json(self.home / ".gemini/settings.json", {"model": {"compressionThreshold": 0.0001}})


class Pi(Agent):
    name, version, package = "pi", "1.10.0", "@earendil-works/pi-coding-agent"
    program = "node_modules/.bin/pi"
    needs_new_node = True
    skills_folder, project_folder = ".pi/agent/skills", ".pi/skills"
    ready_mark, has_notices_on_screen = "[Skills]", True
    summary_mark = "The conversation history before this point was compacted"
    listing_pattern = r"<skills>.*</skills>"

    def configure(self, url: str) -> None:
        self.env |= {"PI_OFFLINE": "1"}
        provider = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": "dummy"}
        models = [{"id": "mock", "contextWindow": 1_000_000}]
        merge_json(self.home / ".pi/agent/models.json", {"providers": {"mock": {**provider, "models": models}}})
        settings = {"defaultProvider": "mock", "defaultModel": "mock", "compaction": {"keepRecentTokens": 1}}
        merge_json(self.home / ".pi/agent/settings.json", settings)

    def arguments(self, prompt: str) -> list[str]:
        return [*(["-c"] if self.started else []), "-p", "--", prompt]

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command})

    def fixed_part(self, body: Json) -> object:
        return [message for message in body["messages"] if message["role"] in ("system", "developer")], body["tools"]

    def compact(self) -> None:
        self.turn("Go on.", [lambda _: replace(self.shell("true"), context_tokens=990_000)])


class OpenCode(Agent):
    name, version, package = "opencode", "1.19.5", "opencode-ai"
    program = "node_modules/opencode-*/bin/opencode"
    skills_folder, project_folder = ".config/opencode/skills", ".opencode/skills"
    ready_mark, has_notices_on_screen = "Ask anything", True
    summary_mark = "What did we do so far?"
    listing_pattern = r"Skills provide specialized.*</available_skills>"

    @classmethod
    def fetch_commands(cls, folder: Path) -> list[list[str]]:
        """Its `skill` tool needs ripgrep, which it would download."""
        return [npm_install(folder, f"{cls.package}@{cls.version}", "@vscode/ripgrep@1.18.0")]

    def configure(self, url: str) -> None:
        self.env |= {f"OPENCODE_DISABLE_{what}": "1" for what in ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS")}
        (self.home.parent / "bin/rg").symlink_to(next(self.installed.glob("node_modules/@vscode/*/bin/rg")))
        own = self.home / ".config/opencode"
        # With any plugin it would wait for npm to fetch these types, which no plugin of ours imports.
        for folder in (own, self.home / ".opencode"):
            (folder / "node_modules").mkdir(parents=True)
            locked = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
            merge_json(folder / "package-lock.json", locked)
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"},
            "models": {"mock": {"limit": {"context": 1_000_000, "output": 8_000}}},
        }
        schema = "https://opencode.ai/config.json"
        merge_json(own / "opencode.json", {"$schema": schema, "provider": {"mock": provider}, "model": "mock/mock"})

    def arguments(self, prompt: str) -> list[str]:
        return ["run", "--dir", str(self.work), *(["-c"] if self.started else []), "--", prompt]

    def command(self, line: str) -> list[Request]:
        self.model.begin(())
        self.run([self.executable, "run", "--dir", str(self.work), "--command", *line.removeprefix("/").split()])
        return self.model.requests

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command, "description": "A command"})

    def fixed_part(self, body: Json) -> object:
        return body["messages"][0], body["tools"]

    def compact(self) -> None:
        self.turn("Go on.", [lambda _: replace(self.shell("true"), context_tokens=999_000)])


class OpenCode2(OpenCode):
    """Another program, with the first one's command and folders."""

    name, version, package = "opencode2", "2.2.5", "@opencode/cli"
    program = "node_modules/@opencode/cli-*/bin/opencode"
    summary_mark = "<conversation-checkpoint>"
    entry_pattern = r"<id>(.*)</id>\n.*\s*<description>([^<\n]*)"

    @property
    def host(self) -> str:
        return OpenCode.name

    def configure(self, url: str) -> None:
        super().configure(url)
        # Otherwise it leaves a service running.
        self.options = ["--standalone"]

    def send(self, prompt: str) -> str:
        """It would put an argument in quotes."""
        return self.run([self.executable, "run", *self.options, *(["-c"] if self.started else [])], prompt)

    def command(self, line: str) -> list[Request]:
        return self.on_screen([line])[0]

    def shell(self, command: str) -> Call:
        return Call("shell", {"command": command})


class OpenClaw(Agent):
    name, version, package = "openclaw", "2026.9.6", "openclaw"
    program = "node_modules/.bin/openclaw"
    needs_new_node = True
    # It works in a workspace of its own, wherever it is started.
    skills_folder, project_folder = ".openclaw/skills", ""
    summary_mark = "The conversation history before this point was compacted"
    listing_pattern = r"## Skills\n.*</available_skills>"
    conversation = 0
    gateway: subprocess.Popen[bytes] | None = None

    def configure(self, url: str) -> None:
        self.env |= {"OPENCLAW_NO_RESPAWN": "1", "OPENCLAW_DISABLE_BONJOUR": "1", "TMPDIR": str(self.work)}
        self.env["NODE_COMPILE_CACHE"] = str(Path(self.executable).parents[2] / "compiled")
        with socket.create_server(("127.0.0.1", 0)) as unused:
            self.port = unused.getsockname()[1]
        provider = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": "dummy"}
        models = [{"id": "mock", "name": "mock", "contextWindow": 1_000_000}]
        # A heartbeat would add turns, and the mock writes no summary that passes a check.
        quiet = {"heartbeat": {"every": "0m"}, "compaction": {"qualityGuard": {"enabled": False}}}
        http = {"endpoints": {"chatCompletions": {"enabled": True}}}
        settings = {
            "models": {"providers": {"mock": {**provider, "models": models}}},
            "agents": {"defaults": {"model": {"primary": "mock/mock"}, **quiet}},
            "gateway": {"mode": "local", "port": self.port, "auth": {"mode": "token", "token": "dummy"}, "http": http},
            "update": {"checkOnStart": False},
        }
        merge_json(self.home / ".openclaw/openclaw.json", settings)
        atexit.register(self.stop)

    def start(self) -> None:
        if not self.gateway:
            log, deadline = self.home.parent / "gateway.log", time.monotonic() + TURN_SECONDS
            with log.open("wb") as output:
                command = [self.executable, "gateway", "run"]
                self.gateway = subprocess.Popen(command, env=self.env, cwd=self.work, stdout=output, stderr=output)
            while not re.search(rb"\] ready", log.read_bytes()):
                if self.gateway.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"OpenClaw's gateway did not start:\n{log.read_text(encoding='utf-8')}")
                time.sleep(0.5)

    def send(self, prompt: str) -> str:
        """Through its gateway, as people run it."""
        self.start()
        self.conversation += not self.started
        body = json.dumps({"model": "openclaw", "messages": [{"role": "user", "content": prompt}]}).encode()
        headers = {"Authorization": "Bearer dummy", "Content-Type": "application/json"}
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=TURN_SECONDS)) as gateway:
            gateway.request("POST", "/v1/chat/completions", body, headers | {"x-openclaw-session-key": self.session})
            answer = gateway.getresponse().read().decode()
        self.shown += answer
        return answer

    def command(self, line: str) -> list[Request]:
        """It only tells the model which skill to read."""
        self.started = False
        referred = r"Read each skill's SKILL.md before acting:\n- (\S+)"
        return self.turn(line, [lambda request: load(self, shown(referred, request))(request)])

    @property
    def session(self) -> str:
        return f"agent:main:chat-{self.conversation}"

    def stop(self) -> None:
        if self.gateway:
            self.gateway.terminate()
            self.gateway.wait(TURN_SECONDS)
            self.gateway = None

    def shell(self, command: str) -> Call:
        return Call("exec", {"command": command})

    def fixed_part(self, body: Json) -> object:
        return body["messages"][0], body["tools"]

    def compact(self) -> None:
        self.run([self.executable, "sessions", "compact", self.session])


AGENTS: dict[str, type[Agent]] = {
    agent.name: agent for agent in (Hermes, ClaudeCode, Codex, Gemini, Pi, OpenCode, OpenCode2, OpenClaw)
}
