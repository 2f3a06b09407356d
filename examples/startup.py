"""An agent that has the catalogue and gets hints, in place of every description in its prompt.

With `skillroute` on the PATH:

    python3 examples/startup.py fixtures/skills "resize these photos for the blog"
"""

import json
import subprocess
import sys
import tempfile
from typing import Any


def skillroute(index: str, *arguments: str, request: str = "") -> Any:
    """The request goes through standard input, where no length limit or leading dash can get in its way."""
    command = ["skillroute", "--index", index, arguments[0], "--json", *arguments[1:]]
    done = subprocess.run(command, input=request, stdout=subprocess.PIPE, encoding="utf-8", check=True)
    return json.loads(done.stdout)


def main(skills: str, *requests: str) -> None:
    # A real agent keeps this folder, for its index and ledger, or leaves out --index to use the per-user one.
    with tempfile.TemporaryDirectory() as index:
        skillroute(index, "build", skills)

        conversation = "--conversation=chat-1"
        cost = skillroute(index, "route", "--startup", conversation)["cost"]
        print(f"system prompt: {cost['served_tokens']} tokens in place of {cost['full_tokens']}")

        for request in requests:
            answer = skillroute(index, "route", "--hint", conversation, "-", request=request)
            # answer["text"] goes to the model beside the request. It is empty unless the router is sure.
            print(f"{request!r}: {answer['outcome']}, {answer['cost']['served_tokens']} tokens")
            if answer["outcome"] == "hit":
                # Here the model would choose. Loading through the router tells the ledger what was needed.
                skill = skillroute(index, "load", conversation, "--", answer["candidates"][0]["id"])
                print(f"  loaded {skill['id']}, {skill['tokens']} tokens")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit("usage: startup.py SKILLS REQUEST...")
    main(*sys.argv[1:])
