"""Counts in how many prompts each term occurs."""

import math
from collections import Counter

# As in `route/background_terms.rs`.
PER = 10_000
# A source with more prompts counts only by their root, so that one project's words do not pass for everybody's.
FULL_SOURCE = 150
# An English word is kept only if it is in common use or among these, which keeps out names.
JARGON = set(
    """backend bash changelog ci cli codebas db dedup dedupl e2e frontend git go hardcod id idempot jsonl lint linter
    localhost markdown md monorepo pr readm rebas refactor regex repo rerun stash stderr stdin stdout subcommand
    symlink todo ts tsx typecheck typo ui uncommit untrack unus ux worktre yaml yml""".split()  # noqa: SIM905
)
# Names that are in common use too, and an oath.
NAMES = set(
    """amazon android appl bun chrome claud docker facebook fuck github gmail googl java javascript linux
    mac microsoft mysql npm pi python react redi rust twitter ubuntu""".split()  # noqa: SIM905
)

# A prompt's terms, each with its commonness in English.
Prompt = dict[str, float]


def is_kept(term: str, commonness: float) -> bool:
    # Korean, Japanese and Chinese come in pairs of characters. Two Latin letters are more often initials.
    if len(term) < 3:
        return not term.isascii() or term.isdigit() or term in JARGON
    return term in JARGON or commonness > 0


def table(sources: list[list[Prompt]]) -> str:
    """The sorted rows of `route/background_terms.txt`."""
    rates: dict[str, float] = {}
    total = 0.0
    for prompts in sources:
        weight = min(1.0, math.sqrt(FULL_SOURCE / len(prompts)))
        total += weight * len(prompts)
        counts = Counter(term for prompt in prompts for term, it in prompt.items() if is_kept(term, it))
        for term, count in counts.items():
            rates[term] = rates.get(term, 0.0) + weight * count
    return "".join(f"{term} {PER * rates[term] / total:.0f}\n" for term in sorted(rates.keys() - NAMES))
