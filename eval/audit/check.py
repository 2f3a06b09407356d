"""Holds `audit` against requests that real hosts sent, as `eval/hosts/run.py --keep FOLDER` leaves them."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

REMAINDER = "JSON syntax, labels and escapes"
LABELS = ("role", "type", "id")
# The text that the remainder may hold, such as cache settings.
UNSORTED_SHARE = 0.002
LISTING_TOLERANCE = 0.02


def audit(binary: Path, run: Path, *arguments: str | Path) -> Any:
    with tempfile.TemporaryDirectory() as index:
        command = [binary, "audit", *arguments, "--json", "--index", index]
        return json.loads(subprocess.check_output(command, cwd=run / "work", env={"HOME": str(run / "home")}))


def audit_request(binary: Path, run: Path, request: bytes) -> Any:
    with tempfile.NamedTemporaryFile(suffix=".json") as file:
        Path(file.name).write_bytes(request)
        return audit(binary, run, "--request", file.name)


def content_bytes(value: Any) -> int:
    """The bytes of all the text in a request, counted without skillroute. A tool's schema is text as a whole."""
    if isinstance(value, dict):
        fields = ((key, item) for key, item in value.items() if key not in LABELS)
        return sum(schema_bytes(item) if key == "tools" else content_bytes(item) for key, item in fields)
    if isinstance(value, list):
        return sum(map(content_bytes, value))
    return len(value.encode()) if isinstance(value, str) else 0


def schema_bytes(tools: Any) -> int:
    return len(json.dumps(tools, ensure_ascii=False, separators=(",", ":")).encode())


def check(binary: Path, run: Path) -> bool:
    requests = [raw.encode() for raw in json.loads(run.with_suffix(".json").read_bytes())["requests"]]
    reports = [audit_request(binary, run, request) for request in requests]
    unsorted, remainders, adds_up = [], [], True
    for request, report in zip(requests, reports, strict=True):
        size = len(request)
        remainder = sum(part["bytes"] for part in report["parts"] if part["name"] == REMAINDER)
        adds_up &= sum(part["bytes"] for part in report["parts"]) == size
        remainders.append(remainder / size)
        unsorted.append(max(0, content_bytes(json.loads(request)) - (size - remainder)) / size)
    host = run.parent.name
    sent, predicted = (
        report["layers"].get("skills", {}).get("bytes", 0)
        for report in (reports[0], audit(binary, run, "--host", host))
    )
    print(
        f"{host} {run.name}: {len(requests)} requests, parts {'add up' if adds_up else 'DO NOT add up'}, "
        f"remainder at most {max(remainders):.1%}, text in it at most {max(unsorted):.1%}; "
        f"listing {sent:,} bytes sent, {predicted:,} by --host"
    )
    is_close = host != "hermes" or (sent > 0 and abs(predicted - sent) <= LISTING_TOLERANCE * sent)
    return adds_up and is_close and max(unsorted) <= UNSORTED_SHARE


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    runs = sorted(kept.with_suffix("") for kept in arguments.folder.resolve().glob("*/*.json"))
    if not runs:
        parser.error(f"{arguments.folder} holds no HOST/RUN.json")
    results = [check(arguments.binary.resolve(), run) for run in runs]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
