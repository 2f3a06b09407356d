"""The frameworks' own tool searches, at their defaults, run through their own agents against a scripted model.

Each is priced by the tools and results that its model is handed. The OpenAI Agents SDK is missing: its search runs only
on OpenAI's servers.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

from bill import Agent, Call, compact, size
from langchain.agents import create_agent
from langchain.agents.middleware.tool_search import ToolSearchMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic_ai import Agent as PydanticAgent
from pydantic_ai import Tool
from pydantic_ai.capabilities import ToolSearch
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import AgentInfo, FunctionModel

Functions = dict[str, dict[str, Any]]
# Given the searches so far: the array after the last, that one's result, and the names that have been found.
Search = Callable[[list[str]], tuple[list[Any], str, list[str]]]


class BuiltIn:
    """With `is_deferred`, found tools are priced as an API's own deferral would bring them: in the messages."""

    def __init__(self, run: Search, functions: Functions, is_deferred: bool) -> None:
        self.run, self.functions, self.is_deferred = run, functions, is_deferred
        self.queries: list[str] = []
        self.held: set[str] = set()
        self.array = compact(run([])[0])

    def prompt(self, request: str) -> Call:
        return Call(self.array)

    def search(self, query: str) -> Call:
        self.queries.append(query)
        array, result, found = self.run(self.queries)
        new = [self.functions[name] for name in found if name not in self.held]
        self.held |= set(found)
        self.array = self.array if self.is_deferred else compact(array)
        return Call(self.array, size(query) + size(result) + sum(map(size, new)) * self.is_deferred, "search")


def pydantic_ai(functions: Functions) -> Search:
    specs = [it["function"] for it in functions.values()]
    tools: list[Any] = [Tool.from_schema(str, it["name"], it["description"], it["parameters"]) for it in specs]
    agent = PydanticAgent(tools=tools, capabilities=[ToolSearch(tools="all")])

    def run(queries: list[str]) -> tuple[list[Any], str, list[str]]:
        left, array, results = list(queries), list[Any](), [""]

        def model(messages: list[Any], info: AgentInfo) -> ModelResponse:
            array[:] = [
                functions.get(it.name) or [it.name, it.description, it.parameters_json_schema]
                for it in info.function_tools
            ]
            results.extend(part.model_response_str() for part in messages[-1].parts if part.part_kind == "tool-return")
            return ModelResponse(
                [ToolCallPart("search_tools", {"queries": [left.pop(0)]}) if left else TextPart("Done")]
            )

        agent.run_sync("Begin", model=FunctionModel(model))
        return array, results[-1], [name for name in functions if f'"{name}"' in "".join(results)]

    return run


class Scripted(BaseChatModel):
    left: list[str] = []
    array: list[Any] = []

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Any, **options: Any) -> Any:
        self.array = [convert_to_openai_tool(tool) for tool in tools]
        return self

    def _generate(self, messages: Any, *rest: Any, **options: Any) -> ChatResult:
        calls = [{"name": "tool_search", "args": {"query": query}, "id": str(len(messages))} for query in self.left[:1]]
        del self.left[:1]
        return ChatResult(generations=[ChatGeneration(message=AIMessage("", tool_calls=calls))])


def langchain(functions: Functions, loading: Literal["bind", "dispatch"]) -> Search:
    specs = [it["function"] for it in functions.values()]
    tools = [
        StructuredTool(name=it["name"], description=it["description"], args_schema=it["parameters"]) for it in specs
    ]
    model = Scripted()
    agent = create_agent(model, tools, middleware=[ToolSearchMiddleware(searchable_tools=tools, loading=loading)])

    def run(queries: list[str]) -> tuple[list[Any], str, list[str]]:
        model.left = list(queries)
        messages = agent.invoke({"messages": [{"role": "user", "content": "Begin"}]})["messages"]
        results = ["", *(message.text for message in messages if message.type == "tool")]
        said = "".join(results)
        return (
            model.array,
            results[-1],
            [name for name in functions if f"- {name}:" in said or f'"name": "{name}"' in said],
        )

    return run


def agents(array: list[dict[str, Any]]) -> dict[str, Callable[[], Agent]]:
    functions = {tool["function"]["name"]: tool for tool in array}
    keywords = pydantic_ai(functions)
    return {
        "Pydantic AI, growing": partial(BuiltIn, keywords, functions, is_deferred=False),
        "Pydantic AI, deferred": partial(BuiltIn, keywords, functions, is_deferred=True),
        "LangChain, bind": partial(BuiltIn, langchain(functions, "bind"), functions, is_deferred=False),
        "LangChain, dispatch": partial(BuiltIn, langchain(functions, "dispatch"), functions, is_deferred=False),
    }
