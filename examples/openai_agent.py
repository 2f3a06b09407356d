"""An agent loop with OpenAI's SDK that sends only the skills and tools that a prompt needs.

pip install openai
python3 examples/openai_agent.py MODEL fixtures "book a room for Friday" "write the release notes"
"""

import json
import sys
from pathlib import Path
from typing import Any

from openai import OpenAI
from toolbox import Toolbox


def main(model: str, folder: str, *prompts: str) -> None:
    client, box = OpenAI(), Toolbox(Path(folder), conversation="chat-1")
    messages: list[Any] = [{"role": "system", "content": box.skills.startup().text}]

    for prompt in prompts:
        messages.append({"role": "user", "content": box.hinted(prompt)})
        tools = box.tools.tools(prompt, format="openai", with_search=True, conversation=box.conversation)
        while True:
            reply = client.chat.completions.create(model=model, messages=messages, tools=tools).choices[0].message
            messages.append(reply)
            if not reply.tool_calls:
                print(reply.content)
                break
            for call in reply.tool_calls:
                assert call.type == "function"
                name, arguments = call.function.name, json.loads(call.function.arguments or "{}")
                if name == "search_tools":
                    # The array lacked a tool. The next one has it.
                    result, tools = box.tools.search_tools(tools, arguments)
                else:
                    result = box.run(tools.ids.get(name, name), arguments)
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})

    cost = box.tools.stats().cost.total
    print(f"tools: {cost.charged.bytes} bytes in place of {cost.full.bytes}")


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
