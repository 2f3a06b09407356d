"""Other keyword rankers, with their default settings. Each gives its best ten for a request."""

import asyncio
import re
from collections.abc import Iterator
from typing import Any

from sets import Row

BEST = 10


def parameter_words(schema: Row) -> Iterator[str]:
    for name, parameter in (schema.get("properties") or {}).items():
        if isinstance(parameter, dict):
            yield from map(str, (name, parameter.get("description", ""), *(parameter.get("enum") or ())))
            yield from parameter_words(parameter)


def bm25s(entries: list[Row], queries: list[str]) -> list[list[str]]:
    """It reads all of an entry, with identifiers split into words, English stems and no stop words."""
    from bm25s import BM25, tokenize  # type: ignore[import-not-found, import-untyped, unused-ignore]
    from Stemmer import Stemmer

    def terms(texts: list[str]) -> Any:
        spaced = [re.sub(r"([a-z])([A-Z])", r"\1 \2", it).replace("_", " ") for it in texts]
        return tokenize(spaced, stemmer=Stemmer("english"), return_ids=False, show_progress=False)

    def text(it: Row) -> str:
        prose = (it[field] for field in ("name", "description", "body") if field in it)
        return " ".join((*prose, *parameter_words(it.get("input_schema", {}))))

    ranker = BM25(corpus=[it["id"] for it in entries])
    ranker.index(terms([text(it) for it in entries]), show_progress=False)
    best = ranker.retrieve(terms(queries), k=min(BEST, len(entries)), show_progress=False)
    return [ids[scores > 0].tolist() for ids, scores in zip(best.documents, best.scores, strict=True)]


def ratel(entries: list[Row], queries: list[str]) -> list[list[str]]:
    """It has no catalogue for memories, so each is given as a skill that its text describes."""
    import ratel_ai

    def item(it: Row) -> Any:
        fields = {"id": it["id"], "name": it.get("name", ""), "description": it.get("description", it.get("body"))}
        if are_tools:
            return ratel_ai.ExecutableTool(**fields, input_schema=it["input_schema"], execute=lambda _: None)
        return ratel_ai.Skill(**fields, body=it["body"])

    async def fill() -> None:
        await catalogue.register([item(it) for it in entries])

    are_tools = entries[0].get("kind") == "tool"
    catalogue: Any = ratel_ai.ToolCatalog() if are_tools else ratel_ai.SkillCatalog()
    asyncio.run(fill())
    return [[hit.tool_id if are_tools else hit.skill_id for hit in catalogue.search(it, BEST)] for it in queries]


PEERS = {"bm25s": bm25s, "ratel": ratel}
