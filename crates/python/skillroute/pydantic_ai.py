"""For Pydantic AI: `Agent(model, tools=tools, capabilities=[ToolRouting()])`."""

from __future__ import annotations

import copy
from dataclasses import replace
from typing import Any

from pydantic_ai import FunctionToolset, RunContext, Tool
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import ModelResponse, RetryPromptPart, ToolCallPart, ToolReturnPart, UserPromptPart
from pydantic_ai.models import ModelRequestContext

from ._bridge import CALL_TOOL, OURS, Bridge, Chat, Event, wrapped
from ._router import Router


class ToolRouting(AbstractCapability[Any]):
    """Sends the model two fixed tools in place of the agent's. `router` gives the settings and keeps the ledger."""

    def __init__(self, router: Router | None = None) -> None:
        super().__init__()
        self._bridge = Bridge(router)
        self._chat: Chat | None = None
        self.router = self._bridge.router

    async def for_run(self, ctx: RunContext[Any]) -> ToolRouting:
        return copy.copy(self)

    def get_toolset(self) -> FunctionToolset[Any]:
        def reply(ctx: RunContext[Any], /, **arguments: object) -> str:
            return self._bridge.reply(ctx.tool_call_id or "", arguments)[0]

        return FunctionToolset([Tool.from_schema(reply, name, "", {"type": "object"}, takes_ctx=True) for name in OURS])

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        messages, parameters = request_context.messages, request_context.model_request_parameters
        parts = [part for message in messages for part in message.parts]
        events = [event for part in parts for event in _events(part)]
        own = [tool for tool in parameters.function_tools if tool.name not in OURS]
        # Pydantic AI reveals its deferred tools by itself.
        routed = [tool for tool in own if not tool.defer_loading]
        is_prompt = bool(messages) and any(isinstance(part, UserPromptPart) for part in messages[-1].parts)
        choice = (request_context.model_settings or {}).get("tool_choice")
        self._chat = chat = self._bridge.follow(routed, events, is_prompt, choice)
        hints = iter(chat.hints)

        def outgoing(part: Any) -> Any:
            if isinstance(part, UserPromptPart) and (hint := next(hints)):
                return replace(
                    part, content=part.content + hint if isinstance(part.content, str) else [*part.content, hint]
                )
            if isinstance(part, ToolCallPart) and part.tool_name in chat.hidden:
                return replace(part, tool_name=CALL_TOOL, args=wrapped(part.tool_name, part.args))
            if isinstance(part, (ToolReturnPart, RetryPromptPart)) and part.tool_name in chat.hidden:
                return replace(part, tool_name=CALL_TOOL)
            return part

        ours = {tool.name: tool for tool in parameters.function_tools}
        tools = [
            replace(ours[it["name"]], description=it["description"], parameters_json_schema=it["parameters"])
            for it in chat.fixed
            if chat.hidden and it["name"] in ours
        ]
        tools += [tool for tool in own if tool.name not in chat.hidden]
        request_context.model_request_parameters = replace(parameters, function_tools=tools)
        history: list[Any] = messages
        request_context.messages = [replace(it, parts=[outgoing(part) for part in it.parts]) for it in history]
        return request_context

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        def incoming(part: Any) -> Any:
            if isinstance(part, ToolCallPart) and self._chat:
                real = self._bridge.translate(self._chat, part.tool_call_id, part.tool_name, part.args or {})
                return replace(part, tool_name=real[0], args=real[1]) if real else part
            return part

        return replace(response, parts=[incoming(part) for part in response.parts])


def _events(part: object) -> list[Event]:
    if isinstance(part, UserPromptPart):
        content = [part.content] if isinstance(part.content, str) else part.content
        return ["\n".join(text for text in content if isinstance(text, str))]
    return [(part.tool_name, part.args or {})] if isinstance(part, ToolCallPart) and part.tool_name in OURS else []
