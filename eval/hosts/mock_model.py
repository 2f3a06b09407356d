"""A scripted model on loopback that speaks the hosts' APIs and keeps every request."""

from __future__ import annotations

import itertools
import json
import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]
Events = list[tuple[str | None, Json | str]]
ANSWER = "Done."
# Gemini CLI's default asks a small model which model should answer.
MODEL_CHOICE = {"reasoning": "", "model_choice": "pro", "complexity_reasoning": "", "complexity_score": 99}


@dataclass(frozen=True)
class Call:
    """A tool call that the model makes. Text in place of arguments is for one of Codex's free-form tools."""

    name: str
    arguments: Json | str
    namespace: str | None = None
    # How full Chat Completions says that the context is.
    context_tokens: int = 1


@dataclass(frozen=True)
class Request:
    """One request body, as the host sent it."""

    raw: bytes

    @property
    def body(self) -> Json:
        body: Json = json.loads(self.raw)
        return body

    @property
    def tools(self) -> list[Json]:
        """Codex's default model takes them as an item of the input."""
        body = self.body
        return body.get("tools") or [tool for item in body.get("input", []) for tool in item.get("tools", [])]

    @property
    def text(self) -> str:
        return "\n".join(strings(self.body))


# A step sees the request that it answers, so it can act on what the host really showed. None ends the turn.
Step = Callable[[Request], Call | None]


def strings(value: object) -> list[str]:
    """Every string value in a JSON document."""
    if isinstance(value, str):
        return [value]
    if isinstance(value, dict):
        value = list(value.values())
    return [text for item in value for text in strings(item)] if isinstance(value, list) else []


def chat_answer(body: Json) -> str:
    """Passes on what it is asked to since its last reply. A plugin that cannot show a notice relies on that."""
    latest = itertools.takewhile(lambda message: message["role"] != "assistant", reversed(body["messages"]))
    asked = "\n".join(strings(list(latest)))
    # OpenCode 2 refuses a summary that lacks the headings of its template.
    if template := re.search(r"<template>\n(## Objective.*)</template>", asked, re.DOTALL):
        return template[1]
    return " ".join([ANSWER, *re.findall(r"Tell the user: (skillroute.*)", asked if body.get("tools") else "")])


def chat_message(call: Call | None, serial: int, body: Json) -> Json:
    if call is None:
        return {"role": "assistant", "content": chat_answer(body)}
    function = {"name": call.name, "arguments": json.dumps(call.arguments)}
    calls = [{"index": 0, "id": f"call_{serial:04}", "type": "function", "function": function}]
    return {"role": "assistant", "content": None, "tool_calls": calls}


def chat_completion(call: Call | None, serial: int, body: Json, field: str) -> Json:
    choice = {"index": 0, field: chat_message(call, serial, body), "finish_reason": "tool_calls" if call else "stop"}
    tokens = call.context_tokens if call else 1
    usage = {"prompt_tokens": tokens, "completion_tokens": 1, "total_tokens": tokens + 1}
    return {"id": f"chat_{serial:04}", "created": 0, "model": "mock", "choices": [choice], "usage": usage}


def anthropic_events(call: Call | None, serial: int) -> Events:
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{serial:04}", "type": "message", "role": "assistant", "content": [], "usage": usage}
    block: Json = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": ANSWER}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{serial:04}", "name": call.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    events: list[Json] = [
        {"type": "message_start", "message": {**message, "model": "claude-opus-5-6"}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]
    return [(event["type"], event) for event in events]


def anthropic_message(call: Call | None, serial: int) -> Json:
    block: Json = {"type": "text", "text": ANSWER}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{serial:04}", "name": call.name, "input": call.arguments}
    message = {"id": f"msg_{serial:04}", "type": "message", "role": "assistant", "model": "mock", "content": [block]}
    usage = {"input_tokens": 1, "output_tokens": 1}
    return {**message, "stop_reason": "tool_use" if call else "end_turn", "usage": usage}


def responses_events(call: Call | None, serial: int) -> Events:
    item: Json = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]}
    if call:
        item = {"type": "function_call", "call_id": f"call_{serial:04}", "name": call.name}
        if isinstance(call.arguments, str):
            item |= {"type": "custom_tool_call", "input": call.arguments}
        else:
            item["arguments"] = json.dumps(call.arguments)
        if call.namespace:
            item["namespace"] = call.namespace
    response = {"id": f"resp_{serial:04}", "usage": {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}}
    events: list[Json] = [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]
    return [(event["type"], event) for event in events]


def gemini_reply(call: Call | None, body: Json) -> Json:
    wants_json = body.get("generationConfig", {}).get("responseMimeType") == "application/json"
    text = json.dumps(MODEL_CHOICE) if wants_json else ANSWER
    part = {"functionCall": {"name": call.name, "args": call.arguments}} if call else {"text": text}
    return {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


def reply(path: str, body: Json, call: Call | None, serial: int) -> Events | Json | None:
    """The answer in the API that `path` belongs to: a stream of events, one document, or None for 404."""
    if path.endswith("/chat/completions"):
        if body.get("stream"):
            return [(None, chat_completion(call, serial, body, "delta")), (None, "[DONE]")]
        return chat_completion(call, serial, body, "message")
    if path.endswith("/messages"):
        return anthropic_events(call, serial) if body.get("stream") else anthropic_message(call, serial)
    if path.endswith("/responses"):
        return responses_events(call, serial)
    if path.endswith(":streamGenerateContent"):
        return [(None, gemini_reply(call, body))]
    return gemini_reply(call, body) if path.endswith(":generateContent") else None


def encode(events: Events) -> str:
    lines = []
    for name, data in events:
        lines.append(f"event: {name}\n" if name else "")
        lines.append(f"data: {data if isinstance(data, str) else json.dumps(data)}\n\n")
    return "".join(lines)


class Handler(BaseHTTPRequestHandler):
    server: MockModel

    def do_GET(self) -> None:
        if page := self.server.pages.get(self.path.split("?")[0]):
            self.send(page)
        else:
            self.send_error(404)

    def do_POST(self) -> None:
        request = Request(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        call, serial = self.server.next_call(request)
        answer = reply(self.path.split("?")[0], request.body, call, serial)
        if answer is None:
            self.send_error(404)
        else:
            self.send(answer)

    def send(self, answer: Events | Json) -> None:
        data = (encode(answer) if isinstance(answer, list) else json.dumps(answer)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if isinstance(answer, list) else "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *args: object) -> None:
        """Keeps the benchmark's output clean."""


class MockModel(ThreadingHTTPServer):
    """Plays the steps of a turn, one per request, and then answers with plain text."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.lock = threading.Lock()
        self.steps: list[Step] = []
        self.requests: list[Request] = []
        self.serial = 0
        # What an account's service would answer, by path.
        self.pages: dict[str, Json] = {}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def begin(self, steps: Sequence[Step]) -> None:
        self.steps, self.requests = list(steps), []

    def next_call(self, request: Request) -> tuple[Call | None, int]:
        with self.lock:
            self.serial += 1
            # Side requests, such as naming the conversation, carry no tools and are no part of the turn.
            if not request.tools:
                return None, self.serial
            self.requests.append(request)
            return (self.steps.pop(0)(request) if self.steps else None), self.serial
