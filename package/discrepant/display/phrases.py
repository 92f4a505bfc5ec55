"""Numbers in words, as plots and the report both give them."""

import math
from typing import Any

KINDS = {"location": "means", "scale": "spreads", "dependence": "correlations", "shape": "shapes"}
UNITS = {
    "location": "SD apart",
    "scale": "times the SD",
    "dependence": "in rank correlation",
    "shape": "in L-moment ratios",
}
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def probability(value: float) -> str:
    """A p-value or q-value, with a third digit where two would round it across a usual level.

    >>> probability(0.0312), probability(0.0503), probability(3.2e-12), probability(float("nan"))
    ('0.031', '0.0503', '3.2×10⁻¹²', '–')
    """
    if math.isnan(value):
        return "–"
    if 0 < value < 1e-4:
        digits, power = f"{value:.1e}".split("e")
        return f"{digits}×10{str(int(power)).translate(SUPERSCRIPTS)}"
    text = f"{value:.2g}"
    return f"{value:.3g}" if text in ("0.01", "0.05", "0.1") else text


def percent(share: float) -> str:
    """A level or a target, such as '5%' or '2.5%'."""
    return f"{100 * share:g}%"


def effect(kind: Any) -> str:
    """The effect size in a row of a comparison's components, with its interval."""
    return f"{kind.effect:.2f} ({kind.low:.2f} to {kind.high:.2f}) {UNITS[kind.Index]}"


def joined(words: list[str]) -> str:
    """Words as a list in a sentence.

    >>> joined(["means", "spreads", "shapes"])
    'means, spreads and shapes'
    """
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
