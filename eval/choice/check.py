#!/usr/bin/env python3
"""Runs run.py against a mock model whose right answers are known beforehand. Usage: check.py SKILLROUTE"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

PLANTS = ["rye", "oats", "barley", "wheat", "millet", "rice", "maize", "flax", "hemp", "beans", "peas", "kale"]
ENDING = "and what the inspector will want to read in the farm's books when the season is over and the barns are full"
SKILLS = {
    f"job-{number}": f"Harvest and store {plant}. It tells when to sow, how deep, how far apart, {ENDING}, {ENDING}."
    for number, plant in enumerate(PLANTS)
}
# The mock names the skill whose line has the request's last word.
CASES = [
    ("harvest and store the rye", ["job-0"]),
    ("harvest and store the peas", ["job-10"]),
    ("what about the inspector", ["job-0"]),
    ("thanks, and good night", []),
]
EXPECTED = {
    "Every description": ("3 of 3, 100% (44 to 100)", "-"),
    "Names alone": ("0 of 3, 0% (0 to 56)", "-100 (-100 to -100)"),
    "The catalogue": ("2 of 3, 67% (21 to 94)", "-33 (-99 to +32)"),
}


class Mock(BaseHTTPRequestHandler):
    hinted: set[str] = set()

    def do_POST(self) -> None:
        system, user = (
            it["content"] for it in json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        )
        request, *hint, _ = user.split("\n\n")
        if hint:
            self.hinted.add(request.removeprefix("Request: "))
        lines = (line for line in system.splitlines() if line.startswith("- ") and request.split()[-1] in line)
        reply = next((f"I would use `{line[2:].split(':')[0].upper()}`." for line in lines), "none")
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": reply}}]}).encode())

    def log_message(self, format: str, *args: object) -> None:
        """Keeps the output clean."""


def main() -> None:
    server = HTTPServer(("127.0.0.1", 0), Mock)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        skills, cases = Path(folder, "skills.json"), Path(folder, "cases.jsonl")
        skills.write_text(json.dumps([{"id": name, "description": text} for name, text in SKILLS.items()]))
        cases.write_text("".join(json.dumps({"query": query, "required": ids}) + "\n" for query, ids in CASES))
        command = [sys.executable, str(Path(__file__).with_name("run.py")), "--router", sys.argv[1], "--model", "mock"]
        command += ["--url", f"http://127.0.0.1:{server.server_port}/v1", "--set", str(skills), str(cases)]
        table = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    print(table)
    rows = {cells[0]: cells[2:] for line in table.splitlines() if (cells := line.strip("| ").split(" | "))}
    for title, figures in EXPECTED.items():
        assert rows[title] == [*figures, "1 of 1, 100% (21 to 100)"], title
    assert {query for query, _ in CASES[:2]} <= Mock.hinted and CASES[3][0] not in Mock.hinted, Mock.hinted


if __name__ == "__main__":
    main()
