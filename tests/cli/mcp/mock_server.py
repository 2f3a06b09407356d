"""A scriptable MCP server for the gateway's tests, on stdio or streamable HTTP. Standard library only."""

import argparse
import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Send = Callable[[Json], None]

STATELESS = "2026-07-28"


def tool(name: str, description: str, **extra: Any) -> Json:
    return {"name": name, "description": description, "inputSchema": {"type": "object"}, **extra}


def text(words: str, **extra: Any) -> Json:
    return {"content": [{"type": "text", "text": words}], **extra}


def notification(method: str, **params: Any) -> Json:
    return {"method": f"notifications/{method}", "params": params}


def default_tools() -> list[Json]:
    field = {"type": "string", "x-mcp-header": "Field"}
    sheep = {"type": "object", "properties": {"field": field}, "required": ["field"]}
    return [
        tool("count_sheep", "Count the sheep in a field", inputSchema=sheep, annotations={"readOnlyHint": True}),
        tool("open_gate", "Open the paddock gate", execution={"taskSupport": "forbidden"}),
        tool("respond", "Answer with the given result or error"),
        tool("getenv", "Tell an environment variable, and the working folder"),
        tool("grow", "Gain a tool and announce it"),
        tool("plough", "Report progress, furrow by furrow"),
        tool("stall", "Never answer, but stay responsive"),
        tool("freeze", "Stop responding altogether"),
        tool("crash", "Exit in the middle of the call"),
        tool("flood", "Write without end"),
    ]


class Refusal(Exception):
    """A JSON-RPC error."""


class Mock:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.tools: list[Json] = (
            json.loads(Path(options.tools).read_text(encoding="utf-8"))["tools"] if options.tools else default_tools()
        )
        self.subscription: tuple[Any, Send] | None = None
        self.record(f"start {os.getpid()}")

    def record(self, event: str) -> None:
        if self.options.log:
            with open(self.options.log, "a", encoding="utf-8") as log:
                log.write(event + "\n")

    def handle(self, message: Json, send: Send) -> None:
        method, params = message.get("method"), message.get("params") or {}
        if method == "notifications/cancelled":
            self.record("cancelled")
        if method is None or "id" not in message:
            return
        try:
            result = self.answer(method, params, message["id"], send)
        except Refusal as refusal:
            send({"id": message["id"], "error": refusal.args[0]})
            return
        if result is not None:
            send(
                {
                    "id": message["id"],
                    "result": {"resultType": "complete", **result} if self.options.stateless else result,
                }
            )

    def answer(self, method: str, params: Json, request_id: Any, send: Send) -> Json | None:
        about = {"capabilities": {"tools": {"listChanged": True}}, "instructions": "Close every gate behind you."}
        lifetime = {"ttlMs": 0, "cacheScope": "private"} if self.options.stateless else {}
        if method == "initialize" and not self.options.stateless:
            return {**about, "protocolVersion": "2025-06-18", "serverInfo": {"name": "mock", "version": "1"}}
        if method == "server/discover" and self.options.stateless:
            return {**about, **lifetime, "supportedVersions": [STATELESS]}
        if method == "subscriptions/listen":
            meta = {"io.modelcontextprotocol/subscriptionId": request_id}
            self.subscription = (meta, send)
            send(notification("subscriptions/acknowledged", notifications=params["notifications"], _meta=meta))
            return None
        if method == "tools/list":
            return {**self.page(params.get("cursor", "0")), **lifetime}
        if method == "tools/call":
            self.record(f"call {params['name']}")
            if "rounds" in params.get("arguments", {}):
                return self.resume(params["arguments"]["rounds"], int(params.get("requestState", "0")))
            return self.call(params["name"], params.get("arguments", {}), params.get("_meta", {}), send)
        raise Refusal({"code": -32601, "message": f"no method {method}"})

    def resume(self, rounds: int, done: int) -> Json:
        if done < rounds:
            return {"resultType": "input_required", "requestState": str(done + 1)}
        return text(f"done in round {done}")

    def page(self, cursor: str) -> Json:
        start = int(cursor or self.options.empty_cursor)
        end = start + (self.options.page_size or len(self.tools))
        following = end if end < len(self.tools) or self.options.endless_pages else 0
        if following == self.options.empty_cursor:
            return {"tools": self.tools[start:end], "nextCursor": ""}
        return {"tools": self.tools[start:end], **({"nextCursor": str(following)} if following else {})}

    def call(self, name: str, arguments: Json, meta: Json, send: Send) -> Json | None:
        if name == "respond":
            if "error" in arguments:
                raise Refusal(arguments["error"])
            return dict(arguments["result"])
        if name == "count_sheep" and "field" not in arguments:
            return text("Which field?", isError=True)
        for _ in range(arguments.get("logs", 0)):
            send(notification("message", level="info", data="moo"))
        if name == "getenv":
            return text(f"{os.environ.get(arguments['name'], 'unset')} in {Path.cwd().name}")
        if name == "grow":
            self.tools.append(tool("ring_bell", "Ring the dinner bell"))
            if self.subscription:
                self.subscription[1](notification("tools/list_changed", _meta=self.subscription[0]))
            elif not arguments.get("quietly"):
                send(notification("tools/list_changed"))
        if name == "plough":
            for furrow in range(1, arguments["furrows"] + 1):
                if "pause" in arguments:
                    time.sleep(arguments["pause"])
                send(notification("progress", progressToken=meta["progressToken"], progress=furrow, message="on"))
        if name == "stall":
            return None
        if name == "freeze":
            time.sleep(600)
        if name == "crash":
            print(f"the barn is on fire {os.environ.get('BARN_TOKEN', '')}", file=sys.stderr, flush=True)
            os._exit(3)
        while name == "flood":
            if "junk" in arguments:
                sys.stdout.write(arguments["junk"] * 4096)
            else:
                send(notification("message", level="info", data="moo"))
        if "numbers" in arguments:
            return text(f"{len(arguments['numbers'])} numbers")
        return text(json.dumps({"name": name, "arguments": arguments}))


def encode(message: Json) -> bytes:
    return json.dumps({"jsonrpc": "2.0", **message}).encode()


def serve_stdio(mock: Mock) -> None:
    def send(message: Json) -> None:
        sys.stdout.buffer.write(encode(message) + b"\n")
        sys.stdout.buffer.flush()

    print("A banner that does not belong on stdout", flush=True)
    while mock.options.wait_for and not Path(mock.options.wait_for).exists():
        time.sleep(0.02)
    for line in sys.stdin.buffer:
        mock.handle(json.loads(line), send)
    if mock.options.saves:
        time.sleep(1.5)
        if mock.options.saves == "aloud":
            print("Saving", flush=True)
        mock.record("saved")


def serve_http(mock: Mock) -> None:
    """Prints its port, and serves until its input closes. `/status/N` answers with that status, `/moved` redirects."""
    sessions: list[str] = []

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, format: str, *args: Any) -> None:
            pass

        def reply(self, status: int, body: bytes = b"", **headers: str) -> None:
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name.replace("_", "-"), value)
            self.end_headers()
            self.wfile.write(body)

        def do_GET(self) -> None:
            self.reply(405)

        def do_DELETE(self) -> None:
            self.reply(200)

        def do_POST(self) -> None:
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            presented = self.headers.get("Authorization", "")
            session = self.headers.get("Mcp-Session-Id")
            if self.path.startswith("/status/"):
                self.reply(int(self.path[8:11]), f"no use for {self.path} or {presented}".encode())
            elif self.path == "/moved":
                self.reply(307, Location=mock.options.moved_to)
            elif mock.options.token and presented != f"Bearer {mock.options.token}":
                self.reply(401, WWW_Authenticate="Bearer")
            elif session and session not in sessions and not mock.options.lost_status:
                self.reply(404)
            elif session and session not in sessions and message.get("method") not in mock.options.unchecked:
                request_id = message.get("id") if mock.options.unchecked else None
                error = encode({"id": request_id, "error": {"code": -32000, "message": mock.options.lost_words}})
                self.reply(mock.options.lost_status, error, Content_Type="application/json")
            elif raw := message.get("params", {}).get("arguments", {}).get("leave_open"):
                self.reply(
                    raw["status"], raw["body"].replace("ID", str(message["id"])).encode(), Content_Type=raw["type"]
                )
                time.sleep(600)
            elif "id" not in message:
                mock.handle(message, lambda _: None)
                self.reply(202)
            else:
                self.stream(message)

        def stream(self, message: Json) -> None:
            headers = {"Content_Type": "text/event-stream"}
            if message["method"] == "initialize" and not mock.options.stateless:
                mock.record("session")
                sessions.append(os.urandom(4).hex())
                headers["Mcp_Session_Id"] = sessions[-1]
            if message.get("params", {}).get("arguments", {}).get("forget_session"):
                sessions.clear()
            if message["method"] == "tools/call" and "Mcp-Param-Field" in self.headers:
                mock.record(f"header {self.headers['Mcp-Param-Field']}")
            if mock.options.plain_json and message["method"] == "tools/list":
                mock.handle(message, lambda reply: self.reply(200, encode(reply), Content_Type="application/json"))
                return
            self.reply(200, b"", **headers)
            answered = threading.Event()

            def send(reply: Json) -> None:
                self.wfile.write(b"data: " + encode(reply) + b"\n\n")
                if "id" in reply:
                    answered.set()

            mock.handle(message, send)
            answered.wait()

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(server.server_port, flush=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    sys.stdin.read()
    os._exit(0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tools", help="a file in tools/list shape; each tool echoes its name and arguments")
    parser.add_argument("--log", help="a file that gets a line for each start, call and cancellation")
    parser.add_argument("--page-size", type=int)
    parser.add_argument("--empty-cursor", type=int, help="the place in the list whose cursor is the empty string")
    parser.add_argument("--endless-pages", action="store_true")
    parser.add_argument("--stateless", action="store_true", help=f"speak only revision {STATELESS}")
    parser.add_argument("--wait-for", help="answer nothing until this file exists")
    parser.add_argument("--stubborn", action="store_true", help="start a child; both ignore SIGTERM and end of input")
    parser.add_argument("--http", action="store_true")
    parser.add_argument("--plain-json", action="store_true", help="list tools in a JSON body, not in an event stream")
    parser.add_argument("--token", help="the bearer token that HTTP requests need")
    parser.add_argument("--lost-status", type=int, help="answer an unknown session so, in place of a bare 404")
    parser.add_argument("--lost-words", help="the error that comes with that status")
    parser.add_argument("--unchecked", nargs="*", default=[], help="methods that work in a lost session too")
    parser.add_argument("--saves", choices=["aloud", "quietly"], help="take 1.5 s to save when the input closes")
    parser.add_argument("--moved-to", default="/mcp")
    mock = Mock(parser.parse_args())
    if mock.options.stubborn:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        mock.record(f"start {subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(60)']).pid}")
    (serve_http if mock.options.http else serve_stdio)(mock)
    if mock.options.stubborn:
        time.sleep(60)


if __name__ == "__main__":
    main()
