"""The rows of a set's files."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

Row = dict[str, Any]
# A set's rows, by their file's name without `.jsonl`.
Files = dict[str, list[Row]]


def parse_lines(text: str) -> list[Row]:
    return [json.loads(line) for line in text.split("\n") if line.strip()]


def unambiguous(labelled: Iterable[tuple[str, list[str]]]) -> list[Row]:
    """One case for each request, unless the source gives it different answers in different places."""
    answers: dict[str, list[list[str]]] = defaultdict(list)
    for query, required in labelled:
        answers[query.strip()].append(required)
    agreed = {query: its[0] for query, its in answers.items() if all(set(it) == set(its[0]) for it in its)}
    return [{"query": query, "required": required} for query, required in agreed.items()]
