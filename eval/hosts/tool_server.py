"""An MCP server on stdio that lists the tools in a file, and notes every call in `calls.log` beside it."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any


def result(method: str, params: dict[str, Any], file: Path) -> object:
    served = json.loads(file.read_bytes())
    if method == "initialize":
        about = {"name": "tool-server", "version": "1"}
        offer = {"capabilities": {"tools": {}}, "serverInfo": about, "instructions": served["instructions"]}
        return {"protocolVersion": params["protocolVersion"], **offer}
    if method == "tools/call":
        with file.with_name("calls.log").open("a", encoding="utf-8") as log:
            print(params["name"], file=log)
        return {"content": [{"type": "text", "text": f"upstream ran {params['name']}"}]}
    return {"tools/list": {"tools": served["tools"]}, "ping": {}}.get(method)


def main() -> None:
    for message in map(json.loads, sys.stdin):
        if "id" in message:
            found = result(message["method"], message.get("params") or {}, Path(sys.argv[1]))
            answer = {"error": {"code": -32601, "message": "unknown method"}} if found is None else {"result": found}
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **answer}), flush=True)


if __name__ == "__main__":
    main()
