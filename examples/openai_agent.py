"""An agent loop with OpenAI's SDK that sends only the skills and tools that a prompt needs.

pip install openai
python3 examples/openai_agent.py MODEL fixtures "book a room for Friday" "write the release notes"
"""

import sys
from pathlib import Path
from typing import Any

from openai import OpenAI
from toolbox import Toolbox


def main(model: str, folder: str, *prompts: str) -> None:
    client, box = OpenAI(), Toolbox(Path(folder), conversation="chat-1")
    messages: list[Any] = [{"role": "system", "content": box.skills.startup().text}]

    for prompt in prompts:
        # The array is the same every time. A hinted tool arrives in `tools.hint`.
        tools = box.tools.tools(prompt, format="openai", with_search=True, conversation=box.conversation)
        messages.append({"role": "user", "content": box.hinted(prompt) + tools.hint})
        while True:
            reply = client.chat.completions.create(model=model, messages=messages, tools=tools).choices[0].message
            messages.append(reply)
            if not reply.tool_calls:
                print(reply.content)
                break
            for asked in reply.tool_calls:
                assert asked.type == "function"
                call = box.tools.resolve(tools, asked.function.name, asked.function.arguments)
                result = box.run(call.id, call.arguments) if call.id else call.reply
                messages.append({"role": "tool", "tool_call_id": asked.id, "content": result})

    priced = box.tools.stats().priced
    print(f"tools: {priced.with_} fresh tokens in place of {priced.without}, with a prompt cache")


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
