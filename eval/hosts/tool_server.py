"""An MCP server on stdio that lists the tools in a file, and answers every call by naming it."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any


def result(method: str, params: dict[str, Any], tools: list[object]) -> object:
    if method == "initialize":
        about = {"name": "tool-server", "version": "1"}
        return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": about}
    if method == "tools/call":
        return {"content": [{"type": "text", "text": f"upstream ran {params['name']}"}]}
    return {"tools/list": {"tools": tools}, "ping": {}}.get(method)


def main() -> None:
    tools = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))["tools"]
    for message in map(json.loads, sys.stdin):
        if "id" in message:
            found = result(message["method"], message.get("params") or {}, tools)
            answer = {"error": {"code": -32601, "message": "unknown method"}} if found is None else {"result": found}
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **answer}), flush=True)


if __name__ == "__main__":
    main()
