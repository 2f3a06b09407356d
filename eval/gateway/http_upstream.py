"""A streamable HTTP server made with the official SDK, for `official_client.py`.

It prints its loopback port, and takes only the bearer token in $TIDES_TOKEN. With `?stateless` it refuses the
handshake, as a server of the newest revision alone would.
"""

import os
import socket
from typing import Annotated

import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from mcp.types import InputRequiredResult
from pydantic import Field
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

server = MCPServer("tides", log_level="WARNING")


@server.tool()
async def forecast_tide(harbour: str, days: int, context: Context) -> str:
    """Forecast high water at a harbour."""
    for day in range(1, days + 1):
        await context.report_progress(day, days)
    return f"{harbour}: high water on {days} days"


@server.tool()
def moor(harbour: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Harbour"})]) -> str:
    """Moor a boat."""
    return f"moored at {harbour}"


@server.tool()
def await_ebb(context: Context) -> str | InputRequiredResult:
    """Ask to be called again, with no input from the user."""
    return f"ebb after {context.request_state}" if context.request_state else InputRequiredResult(request_state="flood")


def main() -> None:
    app = server.streamable_http_app()
    expected = (b"authorization", f"Bearer {os.environ['TIDES_TOKEN']}".encode())

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        refused = scope["type"] == "http" and expected not in scope["headers"]
        if scope.get("query_string") == b"stateless" and b"mcp-method" not in dict(scope["headers"]):
            await Response(status_code=400)(scope, receive, send)
            return
        await (Response(status_code=401) if refused else app)(scope, receive, send)

    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(guarded, log_level="warning", timeout_graceful_shutdown=1)).run([listener])


if __name__ == "__main__":
    main()
