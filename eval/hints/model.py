"""Logistic regression on the features: one set of weights for skills, and one near it for tools."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from examples import Registry

Array = Any
# By kind: a weight for each feature, and then the bias.
Fit = dict[str, Array]
TALK = ("talk", "fixture")
# How hard weights are drawn to 0, and the tools' to the skills', for features of unit variance.
SHRINKAGE = {"skill": 0.01, "tool": 5.0}


@dataclass
class Row:
    registry: Registry
    role: str
    origin: str
    weight: float
    # Empty where the product gives 0.
    features: dict[str, float]
    is_named: bool
    is_right: bool


def chance(odds: Array) -> Array:
    return 1 / (1 + np.exp(-odds))


def regress(inputs: Array, outcomes: Array, weights: Array, prior: Array, shrinkage: float, start: Array) -> Array:
    """Newton's method."""
    found, ridge = start.copy(), shrinkage * np.diag([1.0] * (len(prior) - 1) + [0.01])
    for _ in range(50):
        expected = chance(inputs @ found)
        curvature = (inputs.T * (weights * expected * (1 - expected))) @ inputs + ridge
        step = np.linalg.solve(curvature, inputs.T @ (weights * (expected - outcomes)) + ridge @ (found - prior))
        found -= step / max(1.0, abs(step).max())
        if abs(step).max() < 1e-3:
            break
    return found


class Data:
    def __init__(self, rows: list[Row]) -> None:
        self.names = list(next(row.features for row in rows if row.features))
        self.is_named = np.array([row.is_named for row in rows])
        self.is_judged = np.array([bool(row.features) for row in rows]) & ~self.is_named
        raw = np.array([[row.features.get(name, 0.0) for name in self.names] for row in rows])
        self.mean, self.spread = raw[self.is_judged].mean(0), raw[self.is_judged].std(0)
        self.inputs = np.c_[(raw - self.mean) / self.spread, np.ones(len(rows))]
        self.outcomes = np.array([float(row.is_right) for row in rows])
        self.weights = np.array([row.weight for row in rows])
        self.kinds = np.array([row.registry.kind for row in rows])
        self.families = np.array([row.registry.family for row in rows])
        self.origins = np.array([row.origin for row in rows])
        self.roles = np.array([row.role for row in rows])
        self.whole = self.fit_on(self.weights, {})

    def fit_on(self, weights: Array, start: Fit) -> Fit:
        fit, prior = {}, np.zeros(self.inputs.shape[1])
        for kind, shrinkage in SHRINKAGE.items():
            its = (weights > 0) & self.is_judged & (self.kinds == kind)
            seen = self.inputs[its], self.outcomes[its], weights[its]
            fit[kind] = prior = regress(*seen, prior, shrinkage, start.get(kind, prior))
        return fit

    def fit(self) -> Fit:
        """On everything, and for the features as the product has them."""
        scaled = {kind: (it[:-1] / self.spread, it[-1]) for kind, it in self.whole.items()}
        return {kind: np.append(it, bias - it @ self.mean) for kind, (it, bias) in scaled.items()}

    def left_out(self) -> list[float]:
        """Each row's confidence by a fit without its registry's family, and for talk without its source as well."""
        found = self.is_named.astype(float)
        sources = np.where(np.isin(self.roles, TALK), self.origins, "")
        for family, source in set(zip(self.families, sources, strict=True)):
            others = self.weights * (self.origins != source)
            # The other sources make up its weight, or the fit would expect less talk than the shipped one does.
            for its in (self.roles == role for role in TALK):
                others[its] *= self.weights[its].sum() / others[its].sum()
            others *= (self.families != family) & (self.origins != family)
            scored = self.is_judged & (self.families == family) & (sources == source)
            for kind, weights in self.fit_on(others, self.whole).items():
                its = scored & (self.kinds == kind)
                found[its] = chance(self.inputs[its] @ weights)
        return [float(it) for it in found]
