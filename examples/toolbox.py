"""What the two example agents share: a router for skills, one for tools, and the code behind each tool."""

import json
from pathlib import Path
from typing import Any

import skillroute


def tool(name: str, description: str, *arguments: str) -> dict[str, Any]:
    schema = {"type": "object", "properties": {it: {"type": "string"} for it in arguments}, "required": list(arguments)}
    return {"name": name, "description": description, "parameters": schema}


# The catalogue tells the model to use these three.
SKILL_TOOLS = [
    tool("load_skill", "Read a skill whole.", "id"),
    tool("search_skills", "Find the skills for a task.", "query"),
    tool("list_skills", "List every skill with its description."),
]


class Toolbox:
    def __init__(self, folder: Path, conversation: str) -> None:
        """`folder` holds `skills/` and `tools/`. A real agent also passes `index=`, to keep its ledger."""
        self.conversation = conversation
        self.skills = skillroute.Router(sources=[folder / "skills"])
        pinned = [it["name"] for it in SKILL_TOOLS]
        self.tools = skillroute.Router(SKILL_TOOLS, sources=[folder / "tools"], kind="tool", settings={"pin": pinned})

    def hinted(self, prompt: str) -> str:
        """Most prompts get no hint, and stay as they are."""
        return prompt + self.skills.route(prompt, hint=True, conversation=self.conversation).text

    def run(self, tool_id: str, arguments: Any) -> str:
        print(f"  {tool_id} {json.dumps(arguments, ensure_ascii=False)}")
        if tool_id == "load_skill":
            try:
                return self.skills.load(arguments["id"], self.conversation).text
            except skillroute.UnknownId as error:
                return str(error)
        if tool_id in ("search_skills", "list_skills"):
            query, everything = arguments.get("query", ""), tool_id == "list_skills"
            return self.skills.route(query, conversation=self.conversation, everything=everything).text
        return "The fixture tools do nothing. Yours would run here."
