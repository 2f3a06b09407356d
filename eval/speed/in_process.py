"""Times the Python module's routes in one process: prints the median and 95th percentile of each way, in seconds."""

import json
import sys
import time
from pathlib import Path
from statistics import median, quantiles

import skillroute


def main() -> None:
    tree, registry, batch = map(Path, sys.argv[1:4])
    entries = [json.loads(line) for line in registry.read_bytes().splitlines()]
    queries = [json.loads(line)["query"] for line in batch.read_bytes().splitlines()]
    routers = {"sources": skillroute.Router(sources=[tree]), "entries": skillroute.Router(entries=entries)}
    timed = {}
    for origin, router in routers.items():
        for hint in (False, True):
            times = []
            for query in queries:
                start = time.perf_counter()
                router.route(query, hint=hint)
                times.append(time.perf_counter() - start)
            timed[f"from {origin}{', hint' if hint else ''}"] = (median(times), quantiles(times, n=20)[-1])
    print(json.dumps(timed))


if __name__ == "__main__":
    main()
