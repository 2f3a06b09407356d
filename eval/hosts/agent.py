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
from contextlib import closing
from pathlib import Path
from typing import ClassVar

from mock_model import Call, Json, MockModel, Request, Step, strings
from terminal import Terminal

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
    # A skill's name and its description.
    entry_pattern: ClassVar[str] = r"<name>(.*)</name>(?:\s*<description>([^<\n]*))?"
    # What its screen shows once it takes a prompt, if commands or notices exist only there.
    ready_mark: ClassVar[str] = ""
    has_commands_on_screen: ClassVar[bool] = False
    has_notices_on_screen: ClassVar[bool] = False
    summary_mark: ClassVar[str]
    needs_new_node: ClassVar[bool] = False

    def __init__(self, cache: Path, root: Path, model: MockModel, router: Path | None = None) -> None:
        self.home, self.work, self.model = root / "home", root / "work", model
        self.started = False
        self.options: list[str] = []
        self.shown = ""
        tools = root / "bin"
        for folder in (self.home, self.work, tools):
            folder.mkdir(parents=True)
        self.use(self.folder(cache))
        if node := self.new_node(cache) if self.needs_new_node else shutil.which("node"):
            (tools / "node").symlink_to(node)
        if router:
            shutil.copy(router, tools / "skillroute")
        self.env = {"HOME": str(self.home), "PATH": f"{tools}:/usr/bin:/bin", "LANG": "C.UTF-8"}
        self.configure(model.url)

    @property
    def host(self) -> str:
        """What `skillroute install` calls it."""
        return self.name

    def use(self, installed: Path) -> None:
        """Runs the copy in that folder from now on, and puts it on the path."""
        # The plainest build for this machine has the shortest name.
        program = min(installed.glob(self.program), key=lambda path: len(str(path)))
        self.installed, self.executable = installed, str(program)
        link = self.home.parent / "bin" / program.stem
        link.unlink(missing_ok=True)
        link.symlink_to(program)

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
        self.shown += done.stdout + done.stderr
        return done.stdout

    def send(self, prompt: str) -> str:
        return self.run([self.executable, *self.options, *self.arguments(prompt)])

    def turn(self, prompt: str, steps: Sequence[Step] = ()) -> list[Request]:
        """Sends one prompt and returns the requests that the host made for it."""
        self.model.begin(steps)
        output = self.send(prompt)
        self.started = True
        if not self.model.requests:
            raise RuntimeError(f"{self.name} sent no request:\n{output}")
        (self.home.parent / f"request-{self.model.serial:03}.json").write_bytes(self.model.requests[-1].raw)
        return self.model.requests

    def on_screen(self, lines: Sequence[str]) -> tuple[list[Request], str]:
        """Types into a new conversation. Returns the first request of each line that led to one, and the screen."""
        requests = []
        with closing(Terminal([self.executable, *self.options], self.env, self.work)) as terminal:
            if not terminal.wait(lambda: self.ready_mark in terminal.text):
                raise RuntimeError(f"{self.name} did not start: {terminal.text[-2_000:]}")
            for line in lines:
                self.model.begin(())
                terminal.enter(line)
                terminal.wait(lambda: self.model.requests, seconds=45)
                requests += self.model.requests[:1]
            write(self.home.parent / f"screen-{self.model.serial:03}.txt", terminal.text)
            return requests, terminal.text

    def command(self, line: str) -> list[Request]:
        """What a command leads to, in a new conversation."""
        self.started = False
        return self.on_screen([line])[0] if self.has_commands_on_screen else self.turn(line)

    def converse(self, prompts: Sequence[str]) -> tuple[list[Request], str]:
        """A new conversation: each prompt's first request, and all that the user was shown."""
        if self.has_notices_on_screen:
            return self.on_screen(prompts)
        self.started, self.shown = False, ""
        return [self.turn(prompt)[0] for prompt in prompts], self.shown

    def listing(self, request: Request) -> str:
        """The host's own skill listing, wherever the request carries it."""
        found = (re.search(self.listing_pattern, text, re.DOTALL) for text in strings(request.body))
        return "".join(match[0] for match in found if match)

    def listed(self, request: Request) -> dict[str, str]:
        """The description of each skill in the host's own listing, as far as it gives one."""
        return dict(re.findall(self.entry_pattern, self.listing(request), re.MULTILINE))
