"""An MCP server whose one tool, `act`, commits the fault that a call names. Standard library only.

It logs each call's `n` as it runs it, and gives the call's `params` back as the text that it received.
Usage: faulty_server.py LOG [--http]
"""

import json
import os
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]

LOG = os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT | os.O_APPEND)
ERROR = '"error":{"code":-32000,"message":"the tide is out"}'
LOOKALIKE = '{"level":"info","id":null,"error":"cache miss"}'
OPENINGS = {
    "initialize": {"protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": {"name": "f", "version": "1"}},
    "tools/list": {"tools": [{"name": "act", "inputSchema": {"type": "object"}}]},
    "ping": {},
}


def envelope(request_id: object, body: str) -> str:
    return f'{{"jsonrpc":"2.0","id":{json.dumps(request_id)},{body}}}'


def run(text: str, message: Json) -> tuple[str, str]:
    """The fault to commit, and the message to answer with."""
    number = message["id"]
    if message["method"] != "tools/call":
        return "none", envelope(number, f'"result":{json.dumps(OPENINGS[message["method"]])}')
    arguments = message["params"]["arguments"]
    os.write(LOG, f"run {arguments['n']}\n".encode())
    params = text.strip()[text.index('"params":') + len('"params":') : -1]
    result = arguments.get("result") or f'{{"content":[],"structuredContent":{params}}}'
    sound = envelope(number, f'"result":{result}')
    if arguments["fault"] == "late":
        time.sleep(arguments.get("seconds", 0.01))
    return arguments["fault"], {
        "error": envelope(number, ERROR),
        "bare error": envelope(number, '"error":"the tide is out"'),
        "null id": envelope(None, ERROR),
        "no id": f'{{"jsonrpc":"2.0",{ERROR}}}',
        "wrong id": envelope("server-error", ERROR),
        "another's result": envelope(-number, f'"result":{result}'),
        "quoted id": envelope(str(number), f'"result":{result}'),
        "batch": f"[{sound}]",
        "joined": f'{{"jsonrpc":"2.0","method":"notifications/message"}}{sound}',
        "nothing": envelope(number, '"note":1'),
        "wrong shape": envelope(number, '"result":[1]'),
        "nan": envelope(number, '"result":{"depth":NaN}'),
        "cut": sound[:-9],
        "cut before the id": '{"jsonrpc":"2.0","result":{"content":[',
        "oversized": envelope(number, f'"result":"{"x" * (33 << 20)}"') if arguments["fault"] == "oversized" else "",
    }.get(arguments["fault"], sound)


def serve_stdio() -> None:
    writing = threading.Lock()

    def write(text: str) -> None:
        with writing:
            sys.stdout.buffer.write(text.encode() + b"\n")
            sys.stdout.buffer.flush()

    def handle(text: str, message: Json) -> None:
        fault, answer = run(text, message)
        if fault == "restart":
            os._exit(3)
        elif fault == "closed pipe":
            os.close(1)
            time.sleep(60)
        elif fault != "stall":
            logs = "".join(f'{{"level":"info","id":{it},"error":"cache miss"}}\n' for it in ["null", message["id"]])
            logs += '{"error":"another"}\n{"level": cut\nworking...'
            write({"twice": f"{answer}\n{answer}", "noise": logs + answer}.get(fault, answer))

    for line in sys.stdin.buffer:
        message = json.loads(line)
        if "id" in message:
            threading.Thread(target=handle, args=(line.decode(), message)).start()
        else:
            write(envelope(None, '"error":{"code":-32601,"message":"no such method"}'))


class Handler(BaseHTTPRequestHandler):
    session = 0
    """Only this one is known; an older one gets `refusal`."""
    refusal = (404, "")
    held: dict[str, str] = {}  # noqa: RUF012

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def reply(self, status: int, body: str = "", kind: str = "application/json", **headers: str) -> None:
        self.send_response(status)
        for name, value in {"Content-Type": kind, **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body.encode())

    def stream(self, events: str) -> None:
        self.reply(200, events, "text/event-stream")

    def do_GET(self) -> None:
        answer = self.held.pop(self.headers.get("Last-Event-ID", ""), None)
        self.stream(f"data: {answer}\n\n") if answer else self.reply(405)

    def do_POST(self) -> None:
        text = self.rfile.read(int(self.headers["Content-Length"])).decode()
        message = json.loads(text)
        if message["method"] == "initialize":
            self.reply(200, run(text, message)[1], Mcp_Session_Id=str(Handler.session))
        elif self.headers["Mcp-Session-Id"] != str(Handler.session):
            self.reply(*Handler.refusal)
        elif "id" not in message:
            self.reply(202)
        else:
            self.commit(message, *run(text, message))

    def commit(self, message: Json, fault: str, answer: str) -> None:
        arguments = message["params"].get("arguments", {})
        if fault == "restart":
            Handler.refusal = arguments.get("status", 404), arguments.get("body", "")
            Handler.session += 1
            self.reply(200, answer)
        elif fault == "status":
            self.reply(arguments["status"], arguments.get("body", "").replace("ID", str(message["id"]), 1))
        elif fault == "web page":
            self.reply(200, "<html>Sign in</html>", "text/html")
        elif fault == "ended stream":
            self.stream(arguments.get("body", ": wait\n\n"))
        elif fault == "resumed":
            self.held[str(arguments["n"])] = answer
            self.stream(f"id: {arguments['n']}\nretry: 1\ndata:\n\ndata: {answer[:20]}")
        elif fault == "spread":
            self.reply(200, answer.replace(',"structuredContent"', ',\r\n"structuredContent"'))
        elif fault == "stall":
            self.stream("")
            self.rfile.read()
        elif fault != "closed pipe" and arguments.get("n", 0) % 2:
            self.reply(200, answer)
        elif fault != "closed pipe":
            self.stream(f"data: [tick]\n\ndata: {LOOKALIKE}\n\nevent: message\ndata: {answer}\n\n")
            # The stream stays open until the gateway has had enough.
            self.rfile.read()


def serve_http() -> None:
    """Prints its port, and serves until its input closes."""
    ThreadingHTTPServer.request_queue_size = 128
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(server.server_port, flush=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    (serve_http if "--http" in sys.argv else serve_stdio)()
