"""For LangChain: `create_agent(model, tools, middleware=[ToolRouting()])`."""

from __future__ import annotations

import json
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.messages import AIMessage, HumanMessage, ToolCall, ToolMessage
from langchain_core.tools import BaseTool, StructuredTool

from ._bridge import CALL_TOOL, OURS, Bridge, Chat, Event, refuse_clash, wrapped
from ._router import Router


class ToolRouting(AgentMiddleware[Any, Any]):
    """Sends the model two fixed tools in place of the agent's. `router` gives the settings and keeps the ledger.

    List it after any middleware that changes the tools or the messages.
    """

    def __init__(self, router: Router | None = None) -> None:
        super().__init__()
        self._bridge = Bridge(router)
        self.router = self._bridge.router
        # They make the names known to the agent. `wrap_tool_call` answers in their place.
        self.tools = [StructuredTool(name=name, description=name, args_schema={"type": "object"}) for name in OURS]

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[..., ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        chat, request = self._outgoing(request)
        return self._incoming(chat, handler(request))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[..., Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        chat, request = self._outgoing(request)
        return self._incoming(chat, await handler(request))

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[..., Any]) -> Any:
        return self._reply(request.tool_call) or handler(request)

    async def awrap_tool_call(self, request: ToolCallRequest, handler: Callable[..., Awaitable[Any]]) -> Any:
        return self._reply(request.tool_call) or await handler(request)

    def _reply(self, call: ToolCall) -> ToolMessage | None:
        if call["name"] not in OURS:
            return None
        text, is_error = self._bridge.reply(call["id"] or "", call["args"])
        return ToolMessage(text, tool_call_id=call["id"], name=call["name"], status="error" if is_error else "success")

    def _outgoing(self, request: ModelRequest[Any]) -> tuple[Chat, ModelRequest[Any]]:
        own = [tool for tool in request.tools if not any(tool is ours for ours in self.tools)]
        # A dict, or a tool with its provider's own definition, is built into the API.
        routed = [it for it in own if isinstance(it, BaseTool) and "provider_tool_definition" not in (it.extras or {})]
        routed = [tool for tool in routed if (tool.metadata or {}).get("type") != "custom_tool"]
        refuse_clash([*OURS, *(tool.name for tool in routed)])
        events = [event for message in request.messages for event in _events(message)]
        is_prompt = any(isinstance(last, HumanMessage) for last in request.messages[-1:])
        chat = self._bridge.follow(routed, events, is_prompt, request.tool_choice)
        hints = iter(chat.hints)

        def wrap(call: ToolCall) -> tuple[str, Any] | None:
            return (CALL_TOOL, wrapped(call["name"], call["args"])) if call["name"] in chat.hidden else None

        def outgoing(message: Any) -> Any:
            if isinstance(message, HumanMessage) and (hint := next(hints)):
                said = message.content
                content = said + hint if isinstance(said, str) else [*said, {"type": "text", "text": hint}]
                return message.model_copy(update={"content": content})
            if isinstance(message, ToolMessage) and message.name in chat.hidden:
                return message.model_copy(update={"name": CALL_TOOL})
            return _renamed(message, wrap)

        tools: list[Any] = [{"type": "function", "function": fixed} for fixed in chat.fixed if chat.hidden]
        tools += [tool for tool in own if not isinstance(tool, BaseTool) or tool.name not in chat.hidden]
        return chat, request.override(tools=tools, messages=[outgoing(message) for message in request.messages])

    def _incoming(self, chat: Chat, response: ModelResponse[Any]) -> ModelResponse[Any]:
        def real(call: ToolCall) -> tuple[str, Any] | None:
            return self._bridge.translate(chat, call["id"] or "", call["name"], call["args"])

        return replace(response, result=[_renamed(message, real) for message in response.result])


def _events(message: object) -> list[Event]:
    if isinstance(message, HumanMessage):
        return [str(message.text)]
    calls = message.tool_calls if isinstance(message, AIMessage) else []
    return [(call["name"], call["args"]) for call in calls if call["name"] in OURS]


def _renamed(message: Any, rename: Callable[[ToolCall], tuple[str, Any] | None]) -> Any:
    """Some providers keep each call a second time, among the content blocks."""
    if not isinstance(message, AIMessage):
        return message
    new = {call["id"]: renamed for call in message.tool_calls if (renamed := rename(call))}

    def patched(block: Any) -> Any:
        renamed = isinstance(block, dict) and "name" in block and new.get(block.get("call_id") or block.get("id"))
        if not renamed:
            return block
        fields = {"name": renamed[0], "args": renamed[1], "input": renamed[1], "arguments": json.dumps(renamed[1])}
        return {key: fields.get(key, value) for key, value in block.items() if key != "partial_json"}

    content = message.content if isinstance(message.content, str) else [patched(block) for block in message.content]
    return message.model_copy(update={"content": content, "tool_calls": [patched(it) for it in message.tool_calls]})
