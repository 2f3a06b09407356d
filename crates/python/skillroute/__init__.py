"""Offers an AI agent only the skills, tools and memories that a request needs.

>>> import skillroute
>>> router = skillroute.Router([{"id": "tide", "description": "Tide tables"}])
>>> router.route("when is high tide?").candidates[0].id
'tide'
"""

from ._errors import Error, FileError, InvalidInput, MissingSource, ModelError, UnknownId
from ._native import VERSION
from ._results import (
    Amount,
    Answer,
    BuildReport,
    Call,
    Candidate,
    CaseResult,
    Cost,
    Costs,
    Estimate,
    EvalReport,
    Hints,
    Kind,
    Listed,
    Loaded,
    Priced,
    Stats,
    Tally,
    ToolFormat,
    Tools,
)
from ._router import Router

__version__ = VERSION
__all__ = [
    "Amount",
    "Answer",
    "BuildReport",
    "Call",
    "Candidate",
    "CaseResult",
    "Cost",
    "Costs",
    "Error",
    "Estimate",
    "EvalReport",
    "FileError",
    "Hints",
    "InvalidInput",
    "Kind",
    "Listed",
    "Loaded",
    "MissingSource",
    "ModelError",
    "Priced",
    "Router",
    "Stats",
    "Tally",
    "ToolFormat",
    "Tools",
    "UnknownId",
]
