#!/usr/bin/env python3
"""Scores the catalogue and the hints. All but `length` are in percent:

named   skills that the catalogue names
bytes   the catalogue, as a share of the full listing
right   requests that need a skill, and whose hint has one among its first three
wrong   requests that need a skill, and whose hint has none
length  skills in a hint
quiet   the set's own requests that need no skill, and get no hint
alarm   real prompts after which no skill was loaded, and which get a hint
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from sets import Row, Sample, built, listed_bytes, new_parser, real_prompts, report, share_found, stores

# A prompt to a coding agent may well need a skill for programmers, so false alarms count only on sets that have none.
OTHER_DOMAINS = ("k-skill-ko", "marketingskills", "nvidia-skills", "pm-skills")


def measure(binary: Path, prompts: list[Row], folder: Path) -> Iterator[Sample]:
    for entries, cases in stores(folder):
        with built(binary, entries) as router:
            catalogue, hints = router.run("route", "--startup"), router.offers(cases, "--hint")
            if folder.name in OTHER_DOMAINS:
                yield from (("alarm", 100 * bool(hint)) for hint in router.offers(prompts, "--hint"))
        yield from (("named", 100 * (it["id"] in catalogue)) for it in entries)
        yield "bytes", 100 * len(catalogue.encode()) / listed_bytes(entries)
        yield from (("length", len(hint)) for hint in hints if hint)
        for case, hint in zip(cases, hints, strict=True):
            if case["required"]:
                yield "right", 100 * (share_found(case, hint[:3]) > 0)
                yield "wrong", 100 * (bool(hint) and share_found(case, hint) == 0)
            else:
                yield "quiet", 100 * (not hint)


if __name__ == "__main__":
    args = new_parser(__doc__, with_talk=True).parse_args()
    needless = [it for it in real_prompts(args.data) if not it["skill_loaded"]]
    report(args.sets, "named bytes right wrong length quiet alarm", partial(measure, args.binary, needless))
