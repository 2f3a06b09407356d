"""A scripted model on loopback that refuses whatever would void a prompt cache, or call a tool that it lacks."""

import json
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
sys.path.append(str(CHECKOUT / "eval/hosts"))
from mock_model import Call, Handler, MockModel, Request, reply  # noqa: E402


def names(request):
    return [tool.get("function", tool).get("name") for tool in request.tools]


def history(request):
    return request.body.get("messages") or request.body["input"]


def fault(before, request):
    if before and json.dumps(before.tools) != json.dumps(request.tools):
        return "the tools array has changed"
    if before and history(request)[: len(history(before))] != history(before):
        return "an earlier message has changed"
    deferred = {tool["name"] for tool in request.tools if tool.get("defer_loading")}
    blocks = [block for it in history(request) if isinstance(it.get("content"), list) for block in it["content"]]
    results = [block["content"] for block in blocks if isinstance(block.get("content"), list)]
    if any(block.get("tool_name") not in deferred for result in results for block in result):
        return "a reference is to no deferred tool"
    return None


class StrictHandler(Handler):
    def do_POST(self):
        request = Request(self.rfile.read(int(self.headers["Content-Length"])))
        if refusal := fault(next(reversed(self.server.requests), None), request):
            return self.send_error(400, refusal, refusal)
        call, serial = self.server.next_call(request)
        if call and call.name not in names(request):
            return self.send_error(400, f"the script calls {call.name}, which the array lacks")
        answer = reply(self.path.split("?")[0], request.body, call, serial)
        if self.path.endswith("/responses"):
            answer = responses(answer, request.body.get("stream"))
        elif isinstance(answer, dict) and "choices" in answer:
            answer["object"] = "chat.completion"
        self.send(answer)


def responses(events, is_stream):
    """The hosts need less of a response than the SDKs do."""
    item, response = events[1][1]["item"], events[2][1]["response"]
    item |= {"id": f"item_{response['id']}", "status": "completed"}
    for part in item.get("content", []):
        part["annotations"] = []
    response |= {"object": "response", "created_at": 0, "model": "mock", "status": "completed", "output": [item]}
    del response["usage"]
    return events if is_stream else response


class StrictModel(MockModel):
    def __init__(self, *script):
        """Each step is a call, a function from the request to one, or None for an answer in words."""
        super().__init__()
        self.RequestHandlerClass = StrictHandler
        self.begin([step if callable(step) else lambda _, step=step: step for step in script])

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)


def through(name, **arguments):
    """Calls a tool once its definition or a reference to it has arrived, in the way that this API allows."""

    def step(request):
        if f'"tool_name": "{name}"' in json.dumps(request.body):
            return Call(name, arguments)
        assert f'{{"name":"{name}"' in request.text, f"{name} has not arrived"
        return Call("call_tool", {"name": name, "arguments": json.dumps(arguments)})

    return step
