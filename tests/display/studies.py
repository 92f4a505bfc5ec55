"""A small study whose names would break a careless plot or page."""

import numpy as np
import pandas as pd

SCRIPT = "<script>document.title='run'</script>"
IMAGE = '"><img src="missing.png" onerror="document.title=\'run\'">'
DOLLARS = r"$\frac$ in US$"
LONG = "W" * 40 + "_a_very_long_name" * 8
NAMES = [DOLLARS, SCRIPT, LONG, IMAGE, "_Гемоглобин αβ", "{{ 7 * 7 }}\x00\n", "x7", "x8"]
GROUPS = ["_$a^$ <b>" + "long" * 20, "Ομάδα & co"]


def awkward(signal=True, size=80):
    """The first three features differ in mean, and the next two only together."""
    values = np.random.default_rng(3).normal(size=(size, len(NAMES)))
    first = np.arange(size) < size // 2
    if signal:
        values[first, :3] += [2.5, 1.8, 1.8]
        values[:, 4] = np.where(first, 1, -1) * values[:, 3] + 0.05 * values[:, 4]
    return pd.DataFrame(values, columns=NAMES).assign(group=np.where(first, *GROUPS))
