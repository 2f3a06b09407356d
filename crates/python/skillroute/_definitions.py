"""Frameworks' tools as definitions. A framework is imported only if the program has imported it."""

from __future__ import annotations

import importlib
import inspect
import logging
import sys
from typing import Any


def definitions(tool: Any) -> list[Any]:
    """What is no framework's tool is returned as it is."""
    frameworks = {kind.__module__.partition(".")[0] for kind in type(tool).__mro__}
    is_function = inspect.isroutine(tool)
    if is_function and "pydantic_ai" in sys.modules:
        return definitions(sys.modules["pydantic_ai"].Tool(tool))
    if "langchain_core" in frameworks or is_function and "langchain_core" in sys.modules:
        return [importlib.import_module("langchain_core.utils.function_calling").convert_to_openai_tool(tool)]
    if "pydantic_ai" in frameworks:
        if isinstance(getattr(tool, "tools", None), dict):
            return [definition for member in tool.tools.values() for definition in definitions(member)]
        tool = getattr(tool, "tool_def", tool)
        if hasattr(tool, "parameters_json_schema"):
            return [_function(tool, tool.parameters_json_schema, tool.strict)]
    elif "agents" in frameworks:
        if hasattr(tool, "params_json_schema"):
            return [_function(tool, tool.params_json_schema, tool.strict_json_schema)]
    else:
        return [tool]
    logging.getLogger("skillroute").warning("a %s has no definition here, and is not indexed", type(tool).__name__)
    return []


def _function(tool: Any, schema: object, strict: bool | None) -> dict[str, object]:
    fields = {"name": tool.name, "description": tool.description, "parameters": schema, "strict": strict}
    return {"type": "function", "function": {key: value for key, value in fields.items() if value is not None}}
