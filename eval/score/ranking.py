#!/usr/bin/env python3
"""Scores `search` and a plain `route`, or a peer in their place, on the requests that need an entry. In percent:

first      requests whose best match is a needed entry
five       needed entries among the best five
shortlist  needed entries in the shortlist
served     needed entries in the shortlist, or in the full listing that a miss sends
bytes      what is sent, as a share of the full listing
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from peers import PEERS
from sets import Sample, built, listed_bytes, new_parser, ranked, report, share_found, stores


def measure(binary: Path, peer: str | None, folder: Path) -> Iterator[Sample]:
    for entries, cases in stores(folder):
        kind, cases = entries[0].get("kind", "skill"), [it for it in cases if it["required"]]
        if peer:
            rankings = shortlists = PEERS[peer](entries, [it["query"] for it in cases])
        else:
            with built(binary, entries) as router:
                rankings = [ranked(it) for it in router.answers(cases, "search", "--kind", kind, "--top", "5")]
                shortlists = rankings if kind == "memory" else router.offers(cases, "--kind", kind)
        full = listed_bytes(entries)
        for case, ranking, shortlist in zip(cases, rankings, shortlists, strict=True):
            yield "first", 100 * (share_found(case, ranking[:1]) > 0)
            yield "five", share_found(case, ranking[:5])
            # A route sends every memory until selection is switched on. memory.py scores that selection.
            if kind != "memory":
                yield "shortlist", share_found(case, shortlist)
                yield "served", share_found(case, shortlist) if shortlist else 100
                yield "bytes", 100 * listed_bytes(it for it in entries if it["id"] in shortlist) / full or 100


if __name__ == "__main__":
    parser = new_parser(__doc__)
    parser.add_argument("--peer", choices=PEERS, help="score this in place of the binary; see requirements.txt")
    args = parser.parse_args()
    report(args.sets, "first five shortlist served bytes", partial(measure, args.binary, args.peer))
