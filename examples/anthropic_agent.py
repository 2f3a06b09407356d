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
        # The array is the same every time. A hinted tool arrives in `tools.messages`.
        tools = box.tools.tools(prompt, format="anthropic", with_search=True, conversation=box.conversation)
        messages += [{"role": "user", "content": box.hinted(prompt) + tools.hint}, *tools.messages]
        while True:
            reply = client.messages.create(
                model=model,
                max_tokens=4096,
                system=system,
                messages=messages,
                tools=tools,
                cache_control={"type": "ephemeral"},
            )
            messages.append({"role": "assistant", "content": reply.content})
            results = []
            for block in reply.content:
                if block.type == "text":
                    print(block.text)
                elif block.type == "tool_use":
                    call = box.tools.resolve(tools, block.name, block.input)
                    result = {"content": box.run(call.id, call.arguments) if call.id else call.reply}
                    results.append(
                        {"type": "tool_result", "tool_use_id": block.id, "is_error": call.is_error, **result}
                    )
            if not results:
                break
            messages.append({"role": "user", "content": results})

    priced = box.tools.stats().priced
    print(f"tools: {priced.with_} fresh tokens in place of {priced.without}, with a prompt cache")


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
