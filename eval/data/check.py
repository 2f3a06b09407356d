#!/usr/bin/env python3
"""Clones and converts the small repositories of fixtures/public-repositories.yaml. It uses no network."""

import json
import os
import re
import subprocess
import tarfile
import tempfile
from pathlib import Path
from typing import Any

import corpus
import talk
import yaml  # type: ignore[import-untyped, unused-ignore]
from clones import Clone, pinned
from make import ROOT, SETS, write
from rows import Row


def publish(root: Path, name: str, files: dict[str, Any]) -> Clone:
    """Makes a repository that has moved on since its pinned commit. Braces in a path expand as in a shell."""
    folder = root / "github" / name

    def git(*words: str) -> str:
        return subprocess.check_output(["git", "-C", folder, *words], text=True).strip()

    for pattern, content in files.items():
        if not isinstance(content, str):
            is_lines = isinstance(content, dict) and "lines" in content
            content = "\n".join(map(json.dumps, content["lines"] if is_lines else [content]))
        choices = re.search("{(.*)}", pattern)
        for path in [pattern.replace(choices[0], it) for it in choices[1].split(",")] if choices else [pattern]:
            write(folder / path, content.encode())
    for step in ("init -q", "add .", "commit -qm pinned", "rm -qr .", "commit -qm later"):
        git(*step.split())
    return Clone(name, git("rev-parse", "HEAD~"), root / "clones")


def expect(label: str, rows: list[Row], expected: list[Row]) -> None:
    found = [{field: row.get(field) for field in fields} for row, fields in zip(rows, expected, strict=False)]
    assert len(rows) == len(expected) and found == expected, f"{label}: {rows}"


def check_corpus(root: Path) -> None:
    kept = {"LICENSE": "MIT", "skills/kiln/SKILL.md": "Fire\r\n"}
    others = {"skills/pdf/SKILL.md": "Other terms", "skills/huge/SKILL.md": " " * 2**22, "skills/kiln/fire.py": ""}
    clone = publish(root, "anthropics/skills", kept | others)
    try:
        Clone(clone.name, "1" * 40, root / "clones").paths(".*")
        raise AssertionError("a commit that does not exist was cloned")
    except SystemExit as refusal:
        assert f"anthropics/skills at {'1' * 40}" in str(refusal), refusal
    # After that failure, in a new clone and then in a whole one that was there before.
    for _ in range(2):
        assert corpus.write([clone], root / "skills.tar.xz") == 1
        with tarfile.open(root / "skills.tar.xz") as archive:
            assert [(it.name, it.size) for it in archive] == [
                (f"skills/{clone.label}/{it}", len(kept[it])) for it in kept
            ]
        clone = Clone(clone.name, clone.commit, root)
        clone.folder = root / "github" / clone.name


def main() -> None:
    fixtures = yaml.safe_load((ROOT / "fixtures/public-repositories.yaml").read_text(encoding="utf-8"))
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        (root / "config").write_text(
            f'[url "{root.as_uri()}/github/"]\ninsteadOf = https://github.com/\n'
            "[uploadpack]\nallowFilter\nallowAnySHA1InWant\n[user]\nname = check\nemail = check@example.com\n"
        )
        os.environ.update(GIT_CONFIG_GLOBAL=str(root / "config"), GIT_CONFIG_NOSYSTEM="1", GIT_ALLOW_PROTOCOL="file")
        logs = fixtures.pop("talk")
        expect("talk", talk.prompts(publish(root, "studio/talk", logs["files"])), logs["cases"])
        for name, fixture in fixtures.items():
            made = SETS[name][0](publish(root, name, fixture["files"]))
            expect(name, made["registry"], fixture["entries"])
            expect(name, made["cases"], fixture["cases"])
        check_corpus(root)
    named = {*corpus.LEFT_OUT, *(name for _, names in SETS.values() for name in names.split())}
    unpinned = named - pinned((ROOT / "eval/DATA.md").read_text(encoding="utf-8"), ROOT).keys()
    assert not unpinned, f"eval/DATA.md gives no commit for {unpinned}"
    print(f"{len(fixtures)} sets, the prompts and the corpus were made as expected.")


if __name__ == "__main__":
    main()
