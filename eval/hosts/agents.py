"""The four hosts: how each is installed at its pinned version, pointed at the mock, and run for one turn."""

from __future__ import annotations

import json
import re
import shutil
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import ClassVar

from mock_model import Call, Json, MockModel, Request, Step, strings

TURN_SECONDS = 300


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def merge_json(path: Path, addition: Json) -> None:
    settings = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    write(path, json.dumps(settings | addition, indent=2))


def append(path: Path, text: str) -> None:
    write(path, path.read_text(encoding="utf-8") + text)


class Agent(ABC):
    """One host in a throwaway home, with an emptied environment."""

    name: ClassVar[str]
    version: ClassVar[str]
    package: ClassVar[str]
    program: ClassVar[str]
    skills_folder: ClassVar[str]
    project_folder: ClassVar[str]
    listing_pattern: ClassVar[str]
    name_pattern: ClassVar[str]
    summary_mark: ClassVar[str]

    def __init__(self, cache: Path, root: Path, model: MockModel, router: Path | None = None) -> None:
        self.executable = str(next(self.folder(cache).glob(self.program)))
        self.home, self.work, self.model = root / "home", root / "work", model
        self.started = False
        tools = root / "bin"
        for folder in (self.home, self.work, tools):
            folder.mkdir(parents=True)
        if node := shutil.which("node"):
            (tools / "node").symlink_to(node)
        if router:
            shutil.copy(router, tools / "skillroute")
        self.env = {"HOME": str(self.home), "PATH": f"{tools}:/usr/bin:/bin", "LANG": "C.UTF-8"}
        self.configure(model.url)

    @classmethod
    def folder(cls, cache: Path) -> Path:
        return cache / f"{cls.name}-{cls.version}"

    @classmethod
    def fetch(cls, cache: Path) -> None:
        """Installs the pinned version into `cache`, unless it is there."""
        folder = cls.folder(cache)
        if not any(folder.glob(cls.program)):
            for command in cls.fetch_commands(folder):
                subprocess.run(command, check=True, stdout=sys.stderr)

    @classmethod
    def fetch_commands(cls, folder: Path) -> list[list[str]]:
        flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--prefix", str(folder)]
        return [["npm", "install", *flags, f"{cls.package}@{cls.version}"]]

    @abstractmethod
    def configure(self, url: str) -> None:
        """Points the host at the mock and turns off its calls home."""

    @abstractmethod
    def arguments(self, prompt: str) -> list[str]:
        """The command line of one turn, continuing the conversation once it has started."""

    @abstractmethod
    def shell(self, command: str) -> Call:
        """The host's tool call that runs a command."""

    @abstractmethod
    def fixed_part(self, body: Json) -> object:
        """The system prompt and tool list, which a prompt cache needs unchanged."""

    @abstractmethod
    def compact(self) -> None:
        """Has the host summarise its history, now or in the next turn."""

    def add_skills(self, skills: Iterable[Json]) -> None:
        for skill in skills:
            head = f"---\nname: {skill['id']}\ndescription: {json.dumps(skill['description'], ensure_ascii=False)}\n---"
            write(self.home / self.skills_folder / skill["id"] / "SKILL.md", f"{head}\n\n{skill['body']}\n")

    def run(self, command: Sequence[str], stdin: str = "") -> str:
        done = subprocess.run(
            command,
            env=self.env,
            cwd=self.work,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=TURN_SECONDS,
            check=False,
        )
        if done.returncode != 0:
            raise RuntimeError(f"{command[:3]} exited with {done.returncode}:\n{done.stdout}\n{done.stderr}")
        return done.stdout

    def turn(self, prompt: str, steps: Sequence[Step] = ()) -> list[Request]:
        """Sends one prompt and returns the requests that the host made for it."""
        self.model.begin(steps)
        output = self.run([self.executable, *self.arguments(prompt)])
        self.started = True
        if not self.model.requests:
            raise RuntimeError(f"{self.name} sent no request:\n{output}")
        return self.model.requests

    def listing(self, request: Request) -> str:
        """The host's own skill listing, wherever the request carries it."""
        found = (re.search(self.listing_pattern, text, re.DOTALL) for text in strings(request.body))
        return "".join(match[0] for match in found if match)


class Hermes(Agent):
    name, version, package = "hermes", "0.19.0", "hermes-agent[mcp]"
    program = "bin/hermes"
    skills_folder = ".hermes/skills"
    # This version has no project skills.
    project_folder = ""
    name_pattern = r"^    - (\S+):"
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
    name_pattern = r"^- (\S+?)(?: \(\S+\))?(?:: |$)"
    summary_mark = "This session is being continued"
    listing_pattern = (
        r"The following skills are available for use with the Skill tool:\n\n.*?(?=\n\n|\n</system-rem|\Z)"
    )

    def configure(self, url: str) -> None:
        self.env |= {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy", "DISABLE_AUTOUPDATER": "1"}
        self.env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_TELEMETRY": "1"}
        write(self.home / ".claude/settings.json", '{\n  "permissions": {\n    "defaultMode": "default"\n  }\n}\n')

    def arguments(self, prompt: str) -> list[str]:
        return [*(["--continue"] if self.started else []), "-p", "--", prompt]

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
    name_pattern = r"^- (\S+): "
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
    name_pattern = r"<name>(.*)</name>"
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


AGENTS: dict[str, type[Agent]] = {agent.name: agent for agent in (Hermes, ClaudeCode, Codex, Gemini)}
