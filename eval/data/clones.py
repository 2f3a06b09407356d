"""Public repositories at their pinned commits, read from git's objects. Nothing in them is checked out or run."""

import io
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

PIN = re.compile(r"https://github\.com/([\w.-]+/[\w.-]+)/tree/([0-9a-f]{40})")
# Larger files are neither downloaded nor read. They are pictures, models and the longest session logs.
SMALL_FILES = "--filter=blob:limit=4m"


class Clone:
    def __init__(self, name: str, commit: str, clones: Path) -> None:
        self.name, self.commit, self.label = name, commit, name.replace("/", "+")
        self.folder = clones / self.label

    def git(self, *words: str, ids: Iterable[str] = (), folder: Path | None = None) -> bytes:
        sent = "".join(f"{it}\n" for it in ids).encode()
        # GitHub asks for a password where a repository is gone.
        env = os.environ | {"GIT_TERMINAL_PROMPT": "0"}
        done = subprocess.run(["git", "-C", folder or self.folder, *words], input=sent, env=env, capture_output=True)
        if done.returncode:
            remedy = (
                "Check that the repository can be reached"
                if folder
                else f"Fetch that commit into {self.folder}, or remove the folder"
            )
            cause = done.stderr.decode(errors="replace").strip()
            sys.exit(f"{self.name} at {self.commit}: git {words[0]} failed: {cause}\n{remedy}, and run this again.")
        return done.stdout

    def download(self) -> None:
        """Gives the folder its name only when it is whole, so that a broken download is tried again."""
        print(f"Cloning {self.name}", flush=True)
        partial, url = self.folder.with_name(f"{self.label}.partial"), f"https://github.com/{self.name}"
        partial.mkdir(parents=True, exist_ok=True)
        self.git("init", folder=partial)
        self.git("fetch", "--depth=1", "--no-tags", SMALL_FILES, url, f"+{self.commit}:refs/pinned", folder=partial)
        partial.rename(self.folder)

    @cached_property
    def blobs(self) -> dict[str, str]:
        """Each small, regular file's object, by its path."""
        if not self.folder.exists():
            self.download()
        tree = f"{self.commit}^{{tree}}"
        lines = self.git("rev-list", "--objects", "--no-object-names", "--missing=allow-any", SMALL_FILES, tree)
        small = set(lines.decode().split())
        listed = re.findall(r"(\d+) \w+ (\w+)\t([^\0]+)\0", self.git("ls-tree", "-rz", tree).decode())
        return {path: blob for mode, blob, path in listed if mode.startswith("100") and blob in small}

    def paths(self, pattern: str) -> list[str]:
        return [path for path in self.blobs if re.fullmatch(pattern, path)]

    def sizes(self, paths: list[str]) -> dict[str, int]:
        sizes = self.git("cat-file", "--batch-check=%(objectsize)", ids=(self.blobs[it] for it in paths))
        return dict(zip(paths, map(int, sizes.split()), strict=True))

    def contents(self, paths: list[str]) -> dict[str, bytes]:
        stream = io.BytesIO(self.git("cat-file", "--batch=%(objectsize)", ids=(self.blobs[it] for it in paths)))
        return {path: stream.read(int(stream.readline()) + 1)[:-1] for path in paths}

    def texts(self, pattern: str) -> dict[str, str]:
        if not (paths := self.paths(pattern)):
            sys.exit(f"{self.name} has no file like {pattern} in {self.folder}. Remove the folder, and run this again.")
        return {path: it.decode("utf-8-sig").replace("\r\n", "\n") for path, it in self.contents(paths).items()}

    def text(self, path: str) -> str:
        return self.texts(re.escape(path))[path]

    def documents(self, pattern: str) -> dict[str, Any]:
        return {path: json.loads(text) for path, text in self.texts(pattern).items()}


def pinned(page: str, clones: Path) -> dict[str, Clone]:
    """The repositories that a page links to at a commit. The page that credits them is also what pins them."""
    return {name: Clone(name, commit, clones) for name, commit in PIN.findall(page)}
