"""For the OpenAI Agents SDK: `agent = with_tool_routing(agent)`."""

from __future__ import annotations

import json
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any

from agents import Agent, FunctionTool, Model, ModelResponse, ModelSettings, MultiProvider
from agents.tool_context import ToolContext

from ._bridge import CALL_TOOL, OURS, Bridge, Chat, Event, refuse_clash, wrapped
from ._router import Router


def with_tool_routing(agent: Agent[Any], router: Router | None = None) -> Agent[Any]:
    """A copy whose model is sent two fixed tools in place of the agent's.

    `router` gives the settings and keeps the ledger. A model's name is looked up by the SDK's default provider, so with
    a provider of your own, give the agent a `Model`.
    """
    bridge = Bridge(router)

    async def reply(context: ToolContext[Any], arguments: str) -> str:
        return bridge.reply(context.tool_call_id, arguments)[0]

    ours = [FunctionTool(name, "", {"type": "object", "properties": {}}, reply) for name in OURS]
    return agent.clone(model=_RoutedModel(agent.model, bridge), tools=[*ours, *agent.tools])


class _RoutedModel(Model):
    def __init__(self, model: Model | str | None, bridge: Bridge) -> None:
        self._model = model if isinstance(model, Model) else MultiProvider().get_model(model)
        self._bridge = bridge

    def __getattr__(self, name: str) -> Any:
        """The runner asks a model for optional abilities, such as a key for the prompt cache."""
        return getattr(object.__getattribute__(self, "_model"), name)

    def get_default_model_settings(self) -> ModelSettings | None:
        return self._model.get_default_model_settings()

    def get_retry_advice(self, request: Any) -> Any:
        return self._model.get_retry_advice(request)

    async def _cleanup_on_run_end(self, owner: object) -> None:
        await self._model._cleanup_on_run_end(owner)

    async def close(self) -> None:
        await self._model.close()

    async def get_response(
        self,
        system_instructions: str | None,
        input: Any,
        model_settings: ModelSettings,
        tools: Any,
        *rest: Any,
        **named: Any,
    ) -> ModelResponse:
        chat, input, tools = self._outgoing(input, model_settings, tools)
        response = await self._model.get_response(system_instructions, input, model_settings, tools, *rest, **named)
        response.output = [self._incoming(chat, item, {}) for item in response.output]
        return response

    async def stream_response(
        self,
        system_instructions: str | None,
        input: Any,
        model_settings: ModelSettings,
        tools: Any,
        *rest: Any,
        **named: Any,
    ) -> AsyncIterator[Any]:
        chat, input, tools = self._outgoing(input, model_settings, tools)
        translated: dict[str, Any] = {}
        async for event in self._model.stream_response(
            system_instructions, input, model_settings, tools, *rest, **named
        ):
            if event.type == "response.output_item.done":
                event.item = self._incoming(chat, event.item, translated)
            elif event.type == "response.completed":
                event.response.output = [self._incoming(chat, item, translated) for item in event.response.output]
            yield event

    def _outgoing(self, input: Any, settings: ModelSettings, tools: list[Any]) -> tuple[Chat, list[Any], list[Any]]:
        items = [{"role": "user", "content": input}] if isinstance(input, str) else input
        functions = [tool for tool in tools if isinstance(tool, FunctionTool)]
        refuse_clash(tool.name for tool in functions)
        # The API itself finds deferred tools, and calls those in a namespace or for a program.
        plain = [
            it for it in functions if it.qualified_name == it.name and not (it.defer_loading or it.allowed_callers)
        ]
        events = [event for item in items for event in _events(item)]
        is_prompt = any(last.get("role") == "user" for last in items[-1:])
        chat = self._bridge.follow([it for it in plain if it.name not in OURS], events, is_prompt, settings.tool_choice)
        hints = iter(chat.hints)

        def outgoing(item: Any) -> Any:
            if item.get("role") == "user" and (hint := next(hints)):
                said = item["content"]
                return {
                    **item,
                    "content": said + hint if isinstance(said, str) else [*said, {"type": "input_text", "text": hint}],
                }
            if item.get("type") == "function_call" and item["name"] in chat.hidden and not item.get("namespace"):
                return {**item, "name": CALL_TOOL, "arguments": json.dumps(wrapped(item["name"], item["arguments"]))}
            return item

        ours = {tool.name: tool for tool in plain}
        fixed = [
            replace(ours[it["name"]], description=it["description"], params_json_schema=it["parameters"])
            for it in chat.fixed
            if chat.hidden
        ]
        unsent = {id(tool) for tool in plain if tool.name in OURS or tool.name in chat.hidden}
        return chat, [outgoing(item) for item in items], fixed + [tool for tool in tools if id(tool) not in unsent]

    def _incoming(self, chat: Chat, item: Any, translated: dict[str, Any]) -> Any:
        """A stream has each call twice."""
        if item.type != "function_call":
            return item
        if item.call_id not in translated:
            translated[item.call_id] = self._bridge.translate(chat, item.call_id, item.name, item.arguments)
        real = translated[item.call_id]
        return item.model_copy(update={"name": real[0], "arguments": json.dumps(real[1])}) if real else item


def _events(item: Any) -> list[Event]:
    if item.get("role") == "user":
        said = item["content"]
        return [said if isinstance(said, str) else "\n".join(part.get("text", "") for part in said)]
    return [(item["name"], item["arguments"])] if item.get("type") == "function_call" and item["name"] in OURS else []
