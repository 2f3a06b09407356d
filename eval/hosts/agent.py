"""A real host: installed at its pinned version, given a throwaway home, and run for one turn."""

from __future__ import annotations

import json
import platform
import re
import shutil
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import ClassVar

from mock_model import Call, Json, MockModel, Request, Step, strings

TURN_SECONDS = 300
NODE_VERSION = "24.23.0"


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def merge_json(path: Path, addition: Json) -> None:
    settings = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    write(path, json.dumps(settings | addition, indent=2))


def append(path: Path, text: str) -> None:
    write(path, path.read_text(encoding="utf-8") + text)


def npm_install(folder: Path, *packages: str) -> list[str]:
    return ["npm", "install", "--loglevel=error", "--ignore-scripts", "--no-audit", "--prefix", str(folder), *packages]


def node_package() -> str:
    """What npm's `node` package would fetch for this machine, if scripts were allowed."""
    machine = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
    system = f"{sys.platform}-{machine}"
    return f"node-{'bin-' if system == 'darwin-arm64' else ''}{system}@{NODE_VERSION}"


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
    needs_new_node: ClassVar[bool] = False

    def __init__(self, cache: Path, root: Path, model: MockModel, router: Path | None = None) -> None:
        self.executable = str(next(self.folder(cache).glob(self.program)))
        self.home, self.work, self.model = root / "home", root / "work", model
        self.started = False
        tools = root / "bin"
        for folder in (self.home, self.work, tools):
            folder.mkdir(parents=True)
        if node := self.new_node(cache) if self.needs_new_node else shutil.which("node"):
            (tools / "node").symlink_to(node)
        if router:
            shutil.copy(router, tools / "skillroute")
        self.env = {"HOME": str(self.home), "PATH": f"{tools}:/usr/bin:/bin", "LANG": "C.UTF-8"}
        self.configure(model.url)

    @classmethod
    def folder(cls, cache: Path) -> Path:
        return cache / f"{cls.name}-{cls.version}"

    @staticmethod
    def new_node(cache: Path) -> Path | None:
        return next(cache.glob(f"node-{NODE_VERSION}/node_modules/node-*/bin/node"), None)

    @classmethod
    def fetch(cls, cache: Path) -> None:
        """Installs the pinned version into `cache`, unless it is there."""
        folder = cls.folder(cache)
        if cls.needs_new_node and not cls.new_node(cache):
            subprocess.run(npm_install(cache / f"node-{NODE_VERSION}", node_package()), check=True, stdout=sys.stderr)
        if not any(folder.glob(cls.program)):
            for command in cls.fetch_commands(folder):
                subprocess.run(command, check=True, stdout=sys.stderr)

    @classmethod
    def fetch_commands(cls, folder: Path) -> list[list[str]]:
        return [npm_install(folder, f"{cls.package}@{cls.version}")]

    @abstractmethod
    def configure(self, url: str) -> None:
        """Points the host at the mock and turns off its calls home."""

    def arguments(self, prompt: str) -> list[str]:
        """The command line of one turn, continuing the conversation once it has started."""
        raise NotImplementedError

    @abstractmethod
    def shell(self, command: str) -> Call:
        """The host's tool call that runs a command."""

    @abstractmethod
    def fixed_part(self, body: Json) -> object:
        """The system prompt and tool list, which a prompt cache needs unchanged."""

    @abstractmethod
    def compact(self) -> None:
        """Has the host summarise its history, now or in the next turn."""

    def stop(self) -> None:  # noqa: B027
        """Ends what runs between turns, if anything does, so that the next turn is a resume."""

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

    def send(self, prompt: str) -> str:
        return self.run([self.executable, *self.arguments(prompt)])

    def turn(self, prompt: str, steps: Sequence[Step] = ()) -> list[Request]:
        """Sends one prompt and returns the requests that the host made for it."""
        self.model.begin(steps)
        output = self.send(prompt)
        self.started = True
        if not self.model.requests:
            raise RuntimeError(f"{self.name} sent no request:\n{output}")
        return self.model.requests

    def listing(self, request: Request) -> str:
        """The host's own skill listing, wherever the request carries it."""
        found = (re.search(self.listing_pattern, text, re.DOTALL) for text in strings(request.body))
        return "".join(match[0] for match in found if match)
