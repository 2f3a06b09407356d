#!/usr/bin/env python3
"""Scores how much of the descriptions survives in the catalogue. It needs the packages of requirements.txt.

An English sentence encoder stands in for the agent, and picks the line that is nearest to each request. In percent:

names      requests for which it picks a needed skill from names alone
catalogue  the same from names and glosses
full       the same from names and whole descriptions
bytes      the catalogue, as a share of the full listing
"""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from sets import Sample, built, listed_bytes, new_parser, report, stores

MODEL = "Xenova/all-MiniLM-L6-v2"
MOST_TOKENS, MOST_REQUESTS = 128, 400
# Gives the place of the line that it picks for each request.
Reader = Callable[[list[str], list[str]], Sequence[int]]


def encoder() -> Reader:
    import numpy as np
    from huggingface_hub import hf_hub_download
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

    network = InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(MOST_TOKENS)

    @cache
    def meaning(text: str) -> Any:
        it = tokenizer.encode(text)
        inputs = {"input_ids": [it.ids], "attention_mask": [it.attention_mask], "token_type_ids": [it.type_ids]}
        pooled = network.run(None, inputs)[0].mean(axis=(0, 1))
        return pooled / np.linalg.norm(pooled)

    def nearest(lines: list[str], requests: list[str]) -> Sequence[int]:
        return list(np.inner([meaning(it) for it in requests], [meaning(it) for it in lines]).argmax(axis=1))

    return nearest


def measure(binary: Path, reader: Reader, folder: Path) -> Iterator[Sample]:
    for entries, cases in stores(folder):
        with built(binary, entries) as router:
            catalogue = router.run("route", "--startup")
        yield "bytes", 100 * len(catalogue.encode()) / listed_bytes(entries)
        glosses = dict(re.findall(r"(?m)^- (\S+): (.*)", html.unescape(catalogue)))
        views = {"names": {}, "catalogue": glosses, "full": {it["id"]: it["description"] for it in entries}}
        ids, cases = [it["id"] for it in entries], [it for it in cases if it["required"]][:MOST_REQUESTS]
        for view, shown in views.items():
            lines = [re.sub(r"[-_:/]", " ", it) + (f": {shown[it]}" if shown.get(it) else "") for it in ids]
            for case, pick in zip(cases, reader(lines, [it["query"] for it in cases]), strict=True):
                yield view, 100 * (ids[pick] in case["required"])


if __name__ == "__main__":
    args = new_parser(__doc__).parse_args()
    mean = report(args.sets, "names catalogue full bytes", partial(measure, args.binary, encoder()))
    if (added := mean["full"] - mean["names"]) > 0:
        print(f"The catalogue keeps {(mean['catalogue'] - mean['names']) / added:.0%} of what descriptions add.")
