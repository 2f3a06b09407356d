"""Each framework, with its own OpenAI client, against a model that refuses a changed array or history."""

import asyncio
import subprocess
import sys

import agents
import openai
import pydantic_ai
import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.tools import tool as langchain_tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider
from strict_model import Call, StrictModel, names, through

import skillroute
import skillroute.langchain
import skillroute.pydantic_ai
from skillroute.openai_agents import with_tool_routing

agents.set_tracing_disabled(True)
RAN = []


def ship_parcel(address: str) -> str:
    """Ship a parcel by post."""
    RAN.append(("ship_parcel", address))
    return "shipped"


def milk_cows(count: int) -> str:
    """Milk the dairy herd."""
    RAN.append(("milk_cows", count))
    return "milked"


def ring_bell() -> str:
    """Ring the dinner bell."""
    return "rung"


def mend_fence(field: str) -> str:
    """Repair a broken fence."""
    return "mended"


FARM = [ship_parcel, milk_cows, ring_bell, mend_fence]


@pytest.fixture(autouse=True)
def nothing_has_run():
    RAN.clear()


def client(model):
    return openai.AsyncOpenAI(base_url=model.url, api_key="none", max_retries=0)


def with_pydantic_ai(model, router, api, stream):
    kind = OpenAIResponsesModel if api == "responses" else OpenAIChatModel
    llm = kind("mock", provider=OpenAIProvider(openai_client=client(model)))
    agent = pydantic_ai.Agent(llm, tools=FARM, capabilities=[skillroute.pydantic_ai.ToolRouting(router)])

    async def ignore(context, events):
        async for _ in events:
            pass

    async def say(prompt, history):
        result = await agent.run(prompt, message_history=history, event_stream_handler=ignore if stream else None)
        return result.all_messages()

    return say


def with_langchain(model, router, api, stream):
    llm = ChatOpenAI(
        model="mock", base_url=model.url, api_key="none", use_responses_api=api == "responses", streaming=stream
    )
    agent = create_agent(llm, FARM, middleware=[skillroute.langchain.ToolRouting(router)])

    async def say(prompt, history):
        state = {"messages": [*history, {"role": "user", "content": prompt}]}
        return (await agent.ainvoke(state) if stream else agent.invoke(state))["messages"]

    return say


def with_openai_agents(model, router, api, stream):
    kind = agents.OpenAIResponsesModel if api == "responses" else agents.OpenAIChatCompletionsModel
    agent = agents.Agent("farmer", model=kind("mock", client(model)), tools=[agents.function_tool(it) for it in FARM])
    agent = with_tool_routing(agent, router)

    async def say(prompt, history):
        items = [*history, {"role": "user", "content": prompt}]
        if not stream:
            return (await agents.Runner.run(agent, items)).to_input_list()
        result = agents.Runner.run_streamed(agent, items)
        async for _ in result.stream_events():
            pass
        return result.to_input_list()

    return say


FRAMEWORKS = [with_pydantic_ai, with_langchain, with_openai_agents]


@pytest.mark.parametrize(("api", "stream"), [("chat", False), ("chat", True), ("responses", False)])
@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_hinted_and_found_tools_run_and_the_cache_holds_across_a_restart(framework, api, stream):
    script = [
        through("ship_parcel", address="Elm Street"),
        None,
        Call("search_tools", {"query": "dairy herd"}),
        through("milk_cows"),
        through("milk_cows", count=3),
        None,
        through("ship_parcel", address="Oak Lane"),
    ]
    router = skillroute.Router(kind="tool", settings={"pin": ["ring_bell"]})

    async def converse():
        say = framework(model, router, api, stream)
        history = await say("now the animals", await say("ship a parcel by post", []))
        # As in another process, which has only the history.
        return await framework(model, router, api, stream)("use milk_cows and ship_parcel again", history)

    with StrictModel(*script) as model:
        history = asyncio.run(converse())
    assert RAN == [("ship_parcel", "Elm Street"), ("milk_cows", 3), ("ship_parcel", "Oak Lane")]
    assert names(model.requests[0]) == ["search_tools", "call_tool", "ring_bell"]
    assert "`count` is required" in model.requests[4].text
    assert "<skillroute>" not in repr(history)
    stats = router.stats()
    assert (stats.requests, stats.searches, stats.loads) == (3, 2, 3)


def test_pydantic_ai_still_asks_for_approval():
    with StrictModel(through("ship_parcel", address="Elm Street")) as model:
        agent = pydantic_ai.Agent(
            OpenAIChatModel("mock", provider=OpenAIProvider(openai_client=client(model))),
            tools=[pydantic_ai.Tool(ship_parcel, requires_approval=True), milk_cows],
            output_type=[str, pydantic_ai.DeferredToolRequests],
            capabilities=[skillroute.pydantic_ai.ToolRouting()],
        )
        waiting = asyncio.run(agent.run("use ship_parcel")).output.approvals
    assert ([call.tool_name for call in waiting], RAN) == (["ship_parcel"], [])


def test_langchain_still_asks_for_approval():
    with StrictModel(through("ship_parcel", address="Elm Street")) as model:
        middleware = [HumanInTheLoopMiddleware({"ship_parcel": True}), skillroute.langchain.ToolRouting()]
        llm = ChatOpenAI(model="mock", base_url=model.url, api_key="none")
        agent = create_agent(llm, FARM, middleware=middleware, checkpointer=InMemorySaver())
        state = agent.invoke({"messages": ["use ship_parcel"]}, {"configurable": {"thread_id": "1"}})
    assert (state["__interrupt__"][0].value["action_requests"][0]["name"], RAN) == ("ship_parcel", [])


def test_the_agents_sdk_still_asks_for_approval_and_a_tool_that_is_off_stays_out_of_reach():
    tools = [agents.function_tool(ship_parcel, needs_approval=True), agents.function_tool(milk_cows, is_enabled=False)]
    off = Call("call_tool", {"name": "milk_cows", "arguments": '{"count": 1}'})
    with StrictModel(off, through("ship_parcel", address="Elm Street")) as model:
        agent = agents.Agent("farmer", model=agents.OpenAIResponsesModel("mock", client(model)), tools=tools)
        agent = with_tool_routing(agent, skillroute.Router(tools, kind="tool"))
        result = asyncio.run(agents.Runner.run(agent, "use ship_parcel"))
    assert ([it.tool_name for it in result.interruptions], RAN) == (["ship_parcel"], [])
    assert "milk_cows" not in model.requests[0].text and "no single tool is named `milk_cows`" in model.requests[1].text


@pytest.mark.parametrize(
    "wrap",
    [
        lambda function: function,
        pydantic_ai.Tool,
        lambda function: pydantic_ai.Tool(function).tool_def,
        lambda function: pydantic_ai.FunctionToolset([function]),
        langchain_tool,
        agents.function_tool,
    ],
)
def test_a_router_takes_a_frameworks_tools_as_they_are(wrap):
    router = skillroute.Router([wrap(function) for function in FARM], kind="tool")
    tool = router.tools("ship a parcel by post", format="anthropic")[0]
    assert (tool["name"], tool["description"]) == ("ship_parcel", "Ship a parcel by post.")
    assert (tool["input_schema"]["properties"]["address"]["type"], tool["input_schema"]["required"]) == (
        "string",
        ["address"],
    )


def test_the_module_imports_no_framework():
    code = "import sys, skillroute; assert not {'agents', 'langchain_core', 'pydantic'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
