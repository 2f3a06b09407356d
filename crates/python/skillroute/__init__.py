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
    Candidate,
    CaseResult,
    Cost,
    Costs,
    Estimate,
    EvalReport,
    Hints,
    Listed,
    Loaded,
    Stats,
    Tally,
    Tools,
)
from ._router import Router

__version__ = VERSION
__all__ = [
    "Amount",
    "Answer",
    "BuildReport",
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
    "Listed",
    "Loaded",
    "MissingSource",
    "ModelError",
    "Router",
    "Stats",
    "Tally",
    "Tools",
    "UnknownId",
]
