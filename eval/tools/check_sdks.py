"""Checks every tools array that the command prints against the official SDKs' own types. Nothing is sent anywhere.

Each JSON file under the paths is one registry. It is printed in every format, with and without `search_tools`, and
so are the messages that load its tools.
Run it with the packages of requirements.txt.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import botocore.session
import botocore.validate
from anthropic.types import MessageParam, ToolUnionParam
from google.genai.types import Tool as GeminiTool
from jsonschema import Draft202012Validator
from mcp.types import Tool as McpTool
from openai.types.chat import ChatCompletionToolUnionParam
from openai.types.responses import ResponseInputItemParam, ToolParam
from openai.types.responses.response_tool_search_output_item_param_param import ResponseToolSearchOutputItemParamParam
from pydantic import TypeAdapter

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
Array = list[dict[str, Any]]


def settled(value: Any) -> Any:
    """Pydantic validates an iterable only as it is read."""
    if isinstance(value, dict):
        return {key: settled(inner) for key, inner in value.items()}
    return [settled(inner) for inner in value] if isinstance(value, list | Iterator) else value


def typed_as(union: Any) -> Callable[[Array], None]:
    adapter = TypeAdapter(union)

    def check(array: Array) -> None:
        for tool in array:
            # A key that the type does not know is dropped on the way.
            assert settled(adapter.validate_python(tool)) == tool, f"the SDK does not know all of {tool}"

    return check


def check_gemini(array: Array) -> None:
    for tool in array:
        GeminiTool.model_validate(tool)


def check_mcp(array: Array) -> None:
    for tool in array:
        McpTool.model_validate(tool, by_name=False)


@cache
def converse_shape() -> Any:
    return botocore.session.get_session().get_service_model("bedrock-runtime").operation_model("Converse").input_shape


def check_bedrock(array: Array) -> None:
    botocore.validate.validate_parameters({"modelId": "any", "toolConfig": {"tools": array}}, converse_shape())


CHECKS: dict[str, Callable[[Array], None]] = {
    "openai": typed_as(ChatCompletionToolUnionParam),
    "responses": typed_as(ToolParam),
    "anthropic": typed_as(ToolUnionParam),
    "gemini": check_gemini,
    "bedrock": check_bedrock,
    "mcp": check_mcp,
}


# Where the API loads tools itself: its messages, and the one that holds a search's result.
MESSAGES = {"anthropic": typed_as(MessageParam), "responses": typed_as(ResponseInputItemParam)}
check_search_output = typed_as(ResponseToolSearchOutputItemParamParam)


def check_arrivals(api: str, answer: Any, search: Callable[[str], str]) -> None:
    MESSAGES[api](answer.get("messages", []))
    result = search(",".join(answer.get("tool_ids", {})))
    if api == "responses":
        check_search_output([{"type": "tool_search_output", "execution": "client", "tools": json.loads(result)}])
    elif result.startswith("["):
        block = {"type": "tool_result", "tool_use_id": "any", "content": json.loads(result)}
        MESSAGES[api]([{"role": "user", "content": [block]}])


def search_result(run: Callable[..., str], file: Path, api: str, query: str) -> str:
    return str(json.loads(run(file, "route", query, "--search-call", "--format", api))["text"])


def check_rules(array: Array, api: str) -> None:
    """What the APIs enforce, and the types leave open."""
    nested = [it.get("function") or it.get("toolSpec") or it for it in array]
    functions = [function for it in nested for function in it.get("functionDeclarations", [it]) if "name" in function]
    names = [function["name"] for function in functions]
    pattern = {"gemini": r"[A-Za-z_][\w.:-]{0,63}", "mcp": ".+"}.get(api, r"[\w-]{1,64}")
    assert all(re.fullmatch(pattern, name, re.ASCII) for name in names) and len(set(names)) == len(names), names
    assert len(functions) <= {"openai": 128, "gemini": 512}.get(api, len(functions))
    keys = ("parametersJsonSchema",) if api == "gemini" else ("parameters", "input_schema", "inputSchema")
    for schema in (function[key] for function in functions for key in keys if function.get(key)):
        schema = schema["json"] if api == "bedrock" else schema
        assert schema["type"] == "object", schema
        if api != "mcp":
            assert not {"anyOf", "oneOf", "allOf", "not", "enum"} & set(schema), schema
            Draft202012Validator.check_schema(schema)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("paths", type=Path, nargs="*", default=[FIXTURES / "tools", FIXTURES / "tool-shapes"])
    options = parser.parse_args()
    files = [file for path in options.paths for file in ([path] if path.is_file() else sorted(path.rglob("*.json")))]
    assert files, "no JSON file is under these paths"
    sent, named, failures = dict.fromkeys(CHECKS, 0), dict.fromkeys(CHECKS, 0), 0
    with tempfile.TemporaryDirectory() as index:
        Path(index, "skillroute.toml").write_text("[index]\nexact_tokens = false\n")

        def run(file: Path, *arguments: str) -> str:
            command = [options.binary, *arguments, "--kind", "tool", "--from", file, "--index", index, "--json"]
            return subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout

        for file in files:
            ids = {json.loads(line)["id"] for line in run(file, "list").splitlines()}
            for api, check in CHECKS.items():
                for flags in (["--with-search"], []):
                    answer = json.loads(run(file, "route", "--all", "--format", api, *flags))
                    array, lacking = json.loads(answer["text"]), ids - set(answer.get("tool_ids", {}).values())
                    try:
                        check(array)
                        check_rules(array, api)
                        if flags and api in MESSAGES:
                            check_arrivals(api, answer, partial(search_result, run, file, api))
                        assert all(it in "".join(answer.get("warnings", [])) for it in lacking), f"lost {lacking}"
                    except Exception as error:
                        failures += 1
                        print(f"{file}, {api}: {str(error)[:600]}")
                sent[api] += len(ids - lacking)
                named[api] += len(lacking)
    for api in CHECKS:
        print(f"{api:10}{sent[api]:6} sent{named[api]:6} left out by name")
    print(f"{len(files)} registries, {failures} arrays refused")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
