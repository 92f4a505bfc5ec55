"""Testing the best-ranked pairs until no more are selected."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...calibration import qvalues
from ...inputs import Floats, InputError, listed
from ..rules import Rule
from .nulls import PairTests

FIRST_ROUND = 100
# Testing goes on while the p-values would pass with so many times as many pairs like them.
LOOK_AHEAD = 4


@dataclass(frozen=True)
class Rules:
    """How single features, pairs of unselected ones, and pairs with a selected one are chosen."""

    m1: Rule
    m21: Rule
    m22: Rule

    @classmethod
    def checked(cls, fdr: Any, top: Any, quantile: Any, threshold: Any, marginal: Any) -> "Rules":
        """The rules that a user's arguments ask for."""
        stages = zip(
            _per_stage("quantile", quantile), _per_stage("threshold", threshold), strict=True
        )
        m21, m22 = (Rule.checked(fdr, top, *own) for own in stages)
        if marginal is None:
            marginal = {"threshold": "theory"} if m21.threshold == "theory" else {}
        if not isinstance(marginal, Mapping) or not marginal.keys() <= asdict(m21).keys():
            raise InputError(
                f"`marginal=` must be a mapping with keys among {listed(asdict(m21))}, such as "
                f"{{'quantile': 0.995}}, not {marginal!r}."
            )
        return cls(Rule.checked(**{"fdr": fdr, **marginal}), m21, m22)

    def describe(self, theory: float) -> str:
        """Words to follow "selected", for the pairs."""
        m21, m22 = self.m21.describe(theory), self.m22.describe(theory)
        if self.m22.threshold is not None:
            m22 = m22.replace("statistic", "gain")
        return m21 if m21 == m22 else f"{m21} in M21 and {m22} in M22"


def _per_stage(name: str, value: Any) -> list[Any]:
    if not isinstance(value, list | tuple | np.ndarray):
        return [value, value]
    if len(value) != 2 or any(item is None for item in value):
        raise InputError(f"`{name}=` must be one value, or two: for M21 and for M22.")
    return list(value)


@dataclass(frozen=True, eq=False)
class Selector:
    """The rules, with what they need to know of the ranked pairs."""

    rules: Rules
    merits: Floats
    in_m22: NDArray[np.bool_]
    n_tested: int
    theory: float

    def __call__(self, pvalues: Floats) -> NDArray[np.bool_]:
        """Mark the selected among the first pairs, given their p-values."""
        order = np.argsort(pvalues, kind="stable")
        tests = self.merits[order], pvalues[order], qvalues(pvalues[order], self.n_tested)
        m21, m22 = (rule.select(*tests, self.theory) for rule in (self.rules.m21, self.rules.m22))
        return np.where(self.in_m22[order], m22, m21)[np.argsort(order)]


def pvalues_in_rounds(tests: PairTests, selects: Selector) -> tuple[Floats, bool]:
    """The first pairs' p-values, and whether testing would have gone on with more pairs."""
    rule, available = selects.rules.m21, len(tests.pairs)
    count = max(FIRST_ROUND, 2 * (rule.top or 0))
    while True:
        count = min(count, available)
        pvalues = tests.pvalues(count, selects)
        if count == 0 or rule.top is not None:
            return pvalues, (rule.top or 0) > count
        level = LOOK_AHEAD * rule.fdr * count / selects.n_tested
        is_promising = rule.controls_fdr and np.median(pvalues[count // 2 :]) <= level
        goes_on = bool(is_promising or selects(pvalues)[count // 2 :].any())
        if rule.threshold is not None:
            goes_on |= bool(selects(np.ones(available))[count:].any())
        if count == available or not goes_on:
            return pvalues, goes_on
        count *= 2
