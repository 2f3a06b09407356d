"""An agent loop with Anthropic's SDK that sends only the skills and tools that a prompt needs.

pip install anthropic
python3 examples/anthropic_agent.py MODEL fixtures "book a room for Friday" "write the release notes"
"""

import sys
from pathlib import Path
from typing import Any

from anthropic import Anthropic
from toolbox import Toolbox


def main(model: str, folder: str, *prompts: str) -> None:
    client, box = Anthropic(), Toolbox(Path(folder), conversation="chat-1")
    system = box.skills.startup().text
    messages: list[Any] = []

    for prompt in prompts:
        messages.append({"role": "user", "content": box.hinted(prompt)})
        tools = box.tools.tools(prompt, format="anthropic", with_search=True, conversation=box.conversation)
        while True:
            reply = client.messages.create(model=model, max_tokens=4096, system=system, messages=messages, tools=tools)
            messages.append({"role": "assistant", "content": reply.content})
            results = []
            for block in reply.content:
                if block.type == "text":
                    print(block.text)
                elif block.type == "tool_use":
                    if block.name == "search_tools":
                        # The array lacked a tool. The next one has it.
                        result, tools = box.tools.search_tools(tools, block.input)
                    else:
                        result = box.run(tools.ids.get(block.name, block.name), block.input)
                    results.append({"type": "tool_result", "tool_use_id": block.id, "content": result})
            if not results:
                break
            messages.append({"role": "user", "content": results})

    cost = box.tools.stats().cost.total
    print(f"tools: {cost.charged.bytes} bytes in place of {cost.full.bytes}")


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
