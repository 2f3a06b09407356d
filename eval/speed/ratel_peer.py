"""Times Ratel on a JSON Lines registry: prints the seconds to register it, and the queries answered a second."""

import asyncio
import json
import sys
import time
from pathlib import Path

from ratel_ai import Skill, SkillCatalog

QUERY_SECONDS = 10


def main() -> None:
    registry, batch = (Path(name).read_text(encoding="utf-8").rstrip("\n").split("\n") for name in sys.argv[1:3])
    start = time.perf_counter()
    entries = map(json.loads, registry)
    skills = [Skill(id=e["id"], name=e["name"], description=e["description"], body=e["body"]) for e in entries]
    catalog = SkillCatalog()

    async def register() -> None:
        await catalog.register(skills)

    asyncio.run(register())
    catalog.search("warm up", 10)
    built = time.perf_counter()
    answered = 0
    for line in batch:
        catalog.search(json.loads(line)["query"], 10)
        answered += 1
        if time.perf_counter() - built > QUERY_SECONDS:
            break
    print(json.dumps({"build_seconds": built - start, "rate": answered / (time.perf_counter() - built)}))


if __name__ == "__main__":
    main()
