"""What the router answers. The fields are those of the command's JSON, which the manual describes."""

from dataclasses import dataclass, field
from functools import cache
from keyword import iskeyword
from typing import Any, Callable, Literal, Optional, TypeVar, get_args, get_origin, get_type_hints

Kind = Literal["skill", "tool", "memory"]
Outcome = Literal["hit", "miss", "fallback"]
Reason = Literal["missing", "corrupt", "stale", "ambiguous", "requested", "shadow"]
ToolFormat = Literal["openai", "responses", "anthropic", "gemini", "bedrock", "mcp"]
T = TypeVar("T")


@dataclass
class Candidate:
    """One entry of a shortlist, a hint or a ranking. Scores compare within one answer only."""

    id: str
    kind: Kind
    score: float
    matched: list[str]
    via: Literal["match", "name", "requirement", "phase", "pin"]
    expanded: list[str] = field(default_factory=list)
    manual: bool = False
    repeated: bool = False


@dataclass
class Cost:
    """The size of an answer beside that of the whole registry. Tokens are o200k."""

    served_bytes: int
    full_bytes: int
    served_tokens: int
    full_tokens: int
    estimated: bool


@dataclass
class Answer:
    """`text` is exactly what to hand the model. `warnings` are for the operator."""

    outcome: Outcome
    reason: Optional[Reason]
    candidates: list[Candidate]
    confidence: float
    text: str
    cost: Cost
    repaired: Optional[Reason] = None
    warnings: list[str] = field(default_factory=list)


class Tools(list[Any]):
    """A tools array, ready to send: a list of dicts.

    `ids` leads from a name that the model calls to the tool's id. With `search_tools`, hinted tools come as the text
    `hint`, or where the API loads tools itself as `messages`. Either may be empty.
    """

    ids: dict[str, str]
    answer: Answer
    format: ToolFormat
    conversation: Optional[str]
    with_search: bool
    hint: str
    messages: list[Any]


@dataclass
class Call:
    """What to do about a model's call: run the tool `id` with `arguments`, or if that is `None`, give it `reply`.

    `name` is the one in the tool's own definition. `reply` is text; for a search it may be Anthropic's content blocks,
    and is the `tools` of a `tool_search_output` for the Responses API.
    """

    id: Optional[str]
    name: Optional[str]
    arguments: Any
    reply: Any
    is_error: bool


@dataclass
class Loaded:
    """A whole entry. `path` is empty for one from memory."""

    id: str
    kind: Kind
    text: str
    path: str
    tokens: int
    estimated: bool
    warnings: list[str] = field(default_factory=list)


@dataclass
class Listed:
    """One entry of the full listing. The fields with defaults are a memory's."""

    id: str
    kind: Kind
    name: str
    description: str
    group: Optional[str]
    path: str
    line: Optional[int]
    date: Optional[str] = None
    scope: Optional[str] = None
    supersedes: list[str] = field(default_factory=list)
    superseded_by: Optional[str] = None
    superseded_in: Optional[str] = None
    expires: Optional[str] = None
    pinned: bool = False


@dataclass
class BuildReport:
    """`notes` names each file that was skipped, merged, renamed or read leniently."""

    entries: int
    index_bytes: int
    notes: list[str]


@dataclass
class Estimate:
    """A share from 0 to 1, with its 95% confidence interval."""

    value: float
    low: float
    high: float
    samples: int


@dataclass
class Hints:
    """What became of the hints to an agent that had the catalogue."""

    requests: int
    followed: int
    ignored: int
    unhinted_loads: int


@dataclass
class CaseResult:
    """What one case got."""

    id: str
    query: str
    required: list[str]
    outcome: Outcome
    reason: Optional[Reason]
    candidates: list[str]
    omitted: list[str]
    forbidden: list[str]
    charged_bytes: int
    full_bytes: int


@dataclass
class Priced:
    """The cost of some input with a prompt cache, in fresh tokens: with routing, and without."""

    with_: int
    without: int


@dataclass
class EvalReport:
    """A figure without samples is `None`."""

    cases: int
    recall: Optional[Estimate]
    shortlist_recall: Optional[Estimate]
    fallback_share: Optional[Estimate]
    recall_at_5: Optional[Estimate]
    complete: Optional[Estimate]
    unneeded: Optional[Estimate]
    forbidden: Optional[Estimate]
    false_alarms: Optional[Estimate]
    hit_rate: Optional[Estimate]
    load: Optional[Estimate]
    load_on_hits: Optional[Estimate]
    load_on_misses: Optional[Estimate]
    fallback_overhead: Optional[Estimate]
    net_saving: Optional[Estimate]
    priced: Priced
    hints: Hints
    failures: list[CaseResult]


@dataclass
class Amount:
    """An amount of text. A saving can be negative."""

    bytes: int
    tokens: int


@dataclass
class Tally:
    """Some requests: what they were charged, and what sending everything would have cost."""

    requests: int
    charged: Amount
    full: Amount


@dataclass
class Costs:
    """Where the charges went."""

    hits: Tally
    misses: Tally
    fallbacks: Tally
    startup: Amount
    beside: Amount
    standing: Amount
    total: Tally


@dataclass
class Stats:
    """What real requests have cost and saved. A rate is `None` without requests."""

    requests: int
    hits: int
    misses: int
    fallbacks: int
    hit_rate: Optional[float]
    miss_rate: Optional[float]
    fallback_rate: Optional[float]
    fallback_reasons: dict[Reason, int]
    repairs: int
    searches: int
    omissions: int
    omitted: dict[str, int]
    hints: Hints
    loads: int
    loaded: Amount
    offered_never_loaded: dict[str, int]
    cost: Costs
    net_saving: Amount
    net_saving_rate: Optional[float]
    priced: Priced
    break_even_hit_rate: Optional[float]
    median_micros: Optional[int]
    estimated: bool
    skipped_lines: int


def typed(result: Callable[..., T], fields: dict[str, Any]) -> T:
    """Turns the native module's dicts into these classes."""
    for name, convert in _nested(result).items():
        if fields.get(name) is not None:
            fields[name] = convert(fields[name])
    return result(**{name + "_" * iskeyword(name): value for name, value in fields.items()})


@cache
def _nested(result: Any) -> dict[str, Callable[[Any], Any]]:
    """The fields that hold another of these classes, or a list of them."""

    def converter(hint: Any, inner: type) -> Callable[[Any], Any]:
        if get_origin(hint) is list:
            return lambda items: [typed(inner, item) for item in items]
        return lambda item: typed(inner, item)

    hints = get_type_hints(result).items()
    held = [(name, hint, inner) for name, hint in hints for inner in get_args(hint) or [hint]]
    return {name: converter(hint, inner) for name, hint, inner in held if hasattr(inner, "__dataclass_fields__")}
