"""Measures the gateway: what it saves on GitHub's 117 tools, what it adds to a call, and its memory with 5,000 tools.

    python3 eval/gateway/benchmark.py target/release/skillroute target/data

eval/data/make.py makes that folder. Memory is read from /proc, so this runs on Linux.
The exit status is 1 when a target is missed.
"""

import argparse
import contextlib
import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

MOCK = Path(__file__).resolve().parents[2] / "tests/cli/mcp/mock_server.py"
MAX_LIST_BYTES = 3000
MAX_ADDED_MS = 2.0
MAX_MEMORY_MB = 50.0
MANY_TOOLS = 5000
CALLS = 2000


def size(value: Any) -> int:
    return len(json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode())


def text_of(result: Json) -> str:
    return "\n".join(block["text"] for block in result["content"])


class Client:
    """A bare client, so that little of the measured time is its own."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self.process = process
        self.sent = 0
        about = {"name": "benchmark", "version": "1"}
        self.request("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": about})
        self.send({"method": "notifications/initialized"})

    def send(self, message: Json) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def request(self, method: str, params: Json) -> Json:
        assert self.process.stdout
        self.sent += 1
        self.send({"id": self.sent, "method": method, "params": params})
        for line in self.process.stdout:
            if line.startswith(b"{") and (message := json.loads(line)).get("id") == self.sent:
                return dict(message["result"])
        raise RuntimeError(f"no answer to {method}")

    def use(self, name: str, arguments: Json) -> Json:
        return self.request("tools/call", {"name": name, "arguments": arguments})

    def wait_for_servers(self) -> None:
        while "still starting" in text_of(self.use("list", {"kind": "tool", "group": "github"})):
            time.sleep(0.1)


@contextlib.contextmanager
def connect(command: list[str]) -> Iterator[Client]:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield Client(process)


def stdio_entry(tools_file: Path) -> Json:
    return {"command": sys.executable, "args": [str(MOCK), "--tools", str(tools_file)]}


@contextlib.contextmanager
def http_entry(tools_file: Path, *flags: str) -> Iterator[Json]:
    command = [sys.executable, str(MOCK), "--http", "--tools", str(tools_file), *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout
        yield {"url": f"http://127.0.0.1:{int(process.stdout.readline())}/mcp"}


def gateway_command(binary: Path, folder: Path, servers: Json) -> list[str]:
    folder.mkdir()
    (folder / "servers.json").write_text(json.dumps({"mcpServers": servers}))
    return [str(binary), "serve", "--index", str(folder / "index"), "--servers", str(folder / "servers.json")]


def example(schema: Json) -> Any:
    """The smallest value that fits a schema."""
    if "const" in schema or "enum" in schema:
        return schema["const"] if "const" in schema else schema["enum"][0]
    if "type" not in schema and (choices := schema.get("oneOf") or schema.get("anyOf")):
        return example(choices[0])
    kind = schema.get("type", "string")
    kind = kind[0] if isinstance(kind, list) else kind
    if kind == "object":
        required = schema.get("required", []) + schema.get("oneOf", [{}])[0].get("required", [])
        return {name: example(schema.get("properties", {}).get(name, {})) for name in required}
    if kind == "array":
        return [example(schema.get("items", {}))] * schema.get("minItems", 0)
    return {"string": "x" * schema.get("minLength", 1), "boolean": True, "null": None}.get(
        kind, schema.get("minimum", 1)
    )


def measure_disclosure(command: list[str], tools: list[Json]) -> Json:
    found = described = called = 0
    exchanges = []
    with connect(command) as client:
        bridge = size(client.request("tools/list", {}))
        client.wait_for_servers()
    for tool in tools:
        # A conversation each, so that no search is shortened as a repeat.
        with connect(command) as client:
            tool_id, arguments = f"github/{tool['name']}", example(tool["inputSchema"])
            steps: list[tuple[str, Json]] = [
                ("search", {"query": tool["name"]}),
                ("load", {"id": tool_id}),
                ("call", {"id": tool_id, "arguments": arguments}),
            ]
            search, load, call = results = [client.use(*step) for step in steps]
            # First, so that a fallback to the full listing does not count as finding it.
            offered = [word.rstrip(":") for word in text_of(search).split() if word.startswith("github/")]
            found += offered[:1] == [tool_id] and len(offered) < len(tools)
            described += json.loads(text_of(load)) == tool
            called += text_of(call) == json.dumps({"name": tool["name"], "arguments": arguments})
            exchanges.append(size(steps) + size(results))
    essentials = [{key: tool[key] for key in ("name", "description", "inputSchema")} for tool in tools]
    return {
        "tools": len(tools),
        "found_first_by_name": found,
        "described_exactly": described,
        "called": called,
        "tools_list_bytes": bridge,
        "search_load_call_bytes": {"median": statistics.median(exchanges), "most": max(exchanges)},
        "every_definition_bytes": size({"tools": tools}),
        "every_name_description_schema_bytes": size(essentials),
    }


def measure_latency(command: list[str], tools_file: Path, tool: Json) -> Json:
    """Alternates between the two paths, so that a busy moment falls on both."""
    arguments = example(tool["inputSchema"])
    times: dict[str, list[float]] = {"direct": [], "gateway": []}
    with connect(command) as gateway, connect([sys.executable, str(MOCK), "--tools", str(tools_file)]) as direct:
        paths = [
            ("direct", direct, tool["name"], arguments),
            ("gateway", gateway, "call", {"id": f"github/{tool['name']}", "arguments": arguments}),
        ]
        for _ in range(CALLS):
            for path, client, name, given in paths:
                start = time.perf_counter()
                result = client.use(name, given)
                times[path].append((time.perf_counter() - start) * 1000)
                assert not result.get("isError"), result
    medians = {path: statistics.median(values) for path, values in times.items()}
    return {
        "calls": CALLS,
        **{f"{path}_median_ms": round(median, 3) for path, median in medians.items()},
        "gateway_p99_ms": round(statistics.quantiles(times["gateway"], n=100)[98], 3),
        "added_median_ms": round(medians["gateway"] - medians["direct"], 3),
    }


def peak_mb(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return round(int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6, 1)


def watch_helpers(pid: int, done: threading.Event, peaks: list[float]) -> None:
    """Samples the short-lived copies of the binary that rebuild the index."""
    own = Path(f"/proc/{pid}/cmdline").read_bytes()
    while not done.wait(0.01):
        for task in Path(f"/proc/{pid}/task").iterdir():
            with contextlib.suppress(OSError, IndexError):
                for child in (task / "children").read_text().split():
                    forked = Path(f"/proc/{child}/cmdline").read_bytes() == own
                    if not forked and os.path.samefile(f"/proc/{child}/exe", f"/proc/{pid}/exe"):
                        peaks.append(peak_mb(int(child)))


def measure_memory(command: list[str], ids: list[tuple[str, Json]]) -> Json:
    """Peak resident memory over a conversation, first with nothing cached and then with everything."""
    peaks: Json = {"tools": len(ids)}
    for run in ("first_run", "later_run"):
        with connect(command) as client:
            done, helpers = threading.Event(), list[float]()
            watcher = threading.Thread(target=watch_helpers, args=(client.process.pid, done, helpers), daemon=True)
            watcher.start()
            client.request("tools/list", {})
            client.wait_for_servers()
            searches = []
            for tool_id, tool in ids[:: len(ids) // 100]:
                start = time.perf_counter()
                assert tool_id in text_of(client.use("search", {"query": tool_id, "kind": "tool"})), tool_id
                searches.append((time.perf_counter() - start) * 1000)
                assert json.loads(text_of(client.use("load", {"id": tool_id}))) == tool
                result = client.use("call", {"id": tool_id, "arguments": example(tool["inputSchema"])})
                assert not result.get("isError"), result
            client.use("search", {"query": "qqqq zzzz"})
            done.set()
            watcher.join()
            peaks[run] = {
                "peak_mb": peak_mb(client.process.pid),
                "index_helper_peak_mb": max(helpers, default=0),
                "search_median_ms": round(statistics.median(searches), 2),
            }
    return peaks


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=lambda path: Path(path).resolve())
    parser.add_argument("data", type=Path, help="the folder that eval/data/make.py made")
    options = parser.parse_args()
    tools_file = options.data / "corpus/tools/github-mcp-server.json"
    tools = json.loads(tools_file.read_text(encoding="utf-8"))["tools"]
    originals = [(tools[n % len(tools)], n // len(tools)) for n in range(MANY_TOOLS)]
    many = [{**tool, "name": f"{tool['name']}_v{copy}"} for tool, copy in originals]

    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as sites:
        folder = Path(scratch)
        command = gateway_command(options.binary, folder / "github", {"github": stdio_entry(tools_file)})
        disclosure = measure_disclosure(command, tools)
        latency = measure_latency(command, tools_file, next(tool for tool in tools if tool["name"] == "list_issues"))

        memory = {}
        layouts: list[tuple[str, int, Callable[[Path], Json]]] = [
            ("one_server", 1, stdio_entry),
            ("twenty_servers", 20, stdio_entry),
            ("one_http_server", 1, lambda file: sites.enter_context(http_entry(file))),
            ("one_stateless_http_server", 1, lambda file: sites.enter_context(http_entry(file, "--stateless"))),
        ]
        for layout, count, entry in layouts:
            servers, ids = {}, list[tuple[str, Json]]()
            for number in range(count):
                name, share = f"github{number or ''}", many[number::count]
                (folder / f"{layout}-{name}.json").write_text(json.dumps({"tools": share}))
                servers[name] = entry(folder / f"{layout}-{name}.json")
                ids += [(f"{name}/{tool['name']}", tool) for tool in share]
            memory[layout] = measure_memory(gateway_command(options.binary, folder / layout, servers), ids)

    peaks = [layout[run]["peak_mb"] for layout in memory.values() for run in ("first_run", "later_run")]
    targets = {
        "tools/list size": disclosure["tools_list_bytes"] <= MAX_LIST_BYTES,
        "every tool reached": all(
            disclosure[key] == len(tools) for key in ("found_first_by_name", "described_exactly", "called")
        ),
        "added latency": latency["added_median_ms"] <= MAX_ADDED_MS,
        "memory": max(peaks) < MAX_MEMORY_MB,
    }
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}"
    missed = [target for target, met in targets.items() if not met]
    report = {"machine": machine, "disclosure": disclosure, "latency": latency, "memory": memory, "missed": missed}
    print(json.dumps(report, indent=2))
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
