#!/usr/bin/env python3
"""Scores the memories that the selector would send, which the ledger records while it is in shadow. In percent:

chosen  needed memories that were chosen
bytes   a choice, as a share of its store
alarm   real prompts to coding agents for which any of these personal memories was chosen
stale   chosen memories that were later retracted, and came without their retraction
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from sets import Router, Row, Sample, built, new_parser, read_lines, real_prompts, report, share_found, stores


def choices(router: Router, requests: list[Row]) -> list[list[str]]:
    # A batch writes no ledger.
    for it in requests:
        router.run("route", "--kind", "memory", "--hint", "--", it["query"])
    [ledger] = router.home.rglob("ledger.jsonl")
    shadows = (line["shadow"] for line in read_lines(ledger) if line["type"] == "route")
    return [it["candidates"] if it["outcome"] == "hit" else [] for it in shadows]


def body_bytes(memories: list[Row]) -> int:
    return sum(len(it["body"].encode()) for it in memories)


def measure(binary: Path, prompts: list[Row], folder: Path) -> Iterator[Sample]:
    groups = stores(folder)
    for number, (memories, cases) in enumerate(groups):
        # The prompts are dealt out among the stores.
        requests = [it for it in cases if it["required"]] + prompts[number :: len(groups)]
        with built(binary, memories) as router:
            chosen = choices(router, requests)
        for request, ids in zip(requests, chosen, strict=True):
            if "required" not in request:
                yield "alarm", 100 * bool(ids)
                continue
            yield "chosen", share_found(request, ids)
            if ids:
                yield "bytes", 100 * body_bytes([it for it in memories if it["id"] in ids]) / body_bytes(memories)
            retractions = request.get("retracted_by", {})
            yield from (("stale", 100 * (retractions[it] not in ids)) for it in ids if it in retractions)


if __name__ == "__main__":
    args = new_parser(__doc__, with_talk=True).parse_args()
    report(args.sets, "chosen bytes alarm stale", partial(measure, args.binary, real_prompts(args.data)))
