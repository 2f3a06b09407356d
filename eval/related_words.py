#!/usr/bin/env python3
"""Prints crates/core/src/text/related.txt: the nearest frequent stems of each English stem, by all-MiniLM-L6-v2.

Needs cargo, and: pip install huggingface_hub numpy onnxruntime PyStemmer "tokenizers<0.23"
"""

import base64
import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import TypeAlias

import numpy as np
import onnxruntime
import Stemmer
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

ROOT = Path(__file__).resolve().parent.parent
MODEL = "Xenova/all-MiniLM-L6-v2"
NEIGHBOURS = 16
# Only a stem at least as frequent as this token can be a neighbour.
RAREST_NEIGHBOUR = 60_000
# The model has no whole token for "resize" or "json". cl100k, which saw little but English and code, vouches for them.
RAREST_JARGON = 30_000
# The cosine that counts as level 0; 1 counts as level 10.
UNRELATED = 0.25
HEADER = """\
# Each stem, then its nearest stems with their nearness from 1 to 9. Written by eval/related_words.py; do not edit.
# Derived from sentence-transformers/all-MiniLM-L6-v2 (Apache-2.0) and the vocabularies of tiktoken (MIT)."""

Vectors: TypeAlias = NDArray[np.float32]


def word_ranks(encoding: str) -> dict[str, int]:
    """The whole lower-case words of a tiktoken vocabulary, whose order follows frequency."""
    packages = json.loads(subprocess.check_output(["cargo", "metadata", "--format-version=1"], cwd=ROOT))["packages"]
    manifest = next(Path(package["manifest_path"]) for package in packages if package["name"] == "tiktoken-rs")
    rows = (line.split() for line in (manifest.parent / f"assets/{encoding}.tiktoken").read_text().splitlines())
    tokens = ((base64.b64decode(token), int(rank)) for token, rank in rows)
    return {token[1:].decode(): rank for token, rank in tokens if re.fullmatch(rb" [a-z]{3,}", token)}


def stop_words() -> set[str]:
    lines = (ROOT / "crates/core/languages/en.txt").read_text(encoding="utf-8").splitlines()
    return {word for line in lines if line.startswith("stop = ") for word in line.split()[2:]}


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), dtype=np.float32)


def encode(words: list[str], tokenizer: Tokenizer) -> Vectors:
    session = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
    vectors = []
    for start in range(0, len(words), 64):
        batch = tokenizer.encode_batch(words[start : start + 64])
        ids, mask = np.array([word.ids for word in batch]), np.array([word.attention_mask for word in batch])
        tokens = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})[0]
        vectors.append((tokens * mask[:, :, None]).sum(axis=1))
    return unit(np.vstack(vectors))


def main() -> None:
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.enable_padding()
    ranks, stemmer = word_ranks("o200k_base"), Stemmer.Stemmer("english")
    # A word that two vocabularies hold is seldom a name or foreign.
    plain = ranks.keys() & tokenizer.get_vocab().keys()
    jargon = {word for word, rank in word_ranks("cl100k_base").items() if rank < RAREST_JARGON and word in ranks}
    fragments = {word[:end] for word in plain for end in range(len(word) - 1)} - plain
    words = sorted((plain | jargon) - stop_words(), key=lambda word: (word in plain, word))
    forms: dict[str, list[int]] = defaultdict(list)
    for number, word in enumerate(words):
        forms[stemmer.stemWord(word)].append(number)
    stems = sorted(forms)
    of_words = encode(words, tokenizer)
    vectors = unit(np.stack([of_words[forms[stem]].sum(axis=0) for stem in stems]))
    vectors = unit(vectors - vectors.mean(axis=0))
    frequencies = [sum(1 / ranks[words[n]] for n in forms[stem] if words[n] not in fragments) for stem in stems]
    is_frequent = np.array(frequencies) > 1 / RAREST_NEIGHBOUR

    print(HEADER)
    for stem, cosines in zip(stems, vectors @ vectors.T * is_frequent, strict=True):
        nearest = [n for n in np.argsort(-cosines)[: NEIGHBOURS + 1] if stems[n] != stem][:NEIGHBOURS]
        levels = [(stems[n], min(9, round(10 * (cosines[n] - UNRELATED) / (1 - UNRELATED)))) for n in nearest]
        if kept := [f"{other}{level}" for other, level in levels if level > 0]:
            print(stem, *kept)


if __name__ == "__main__":
    main()
