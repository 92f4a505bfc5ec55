# %% [markdown]
# # The kernel paper, reproduced
#
# Yan and Zhang (2023), *Kernel two-sample tests in high dimensions*, ask what a kernel test can see
# when there are hundreds of features, and give a formula for its power. This page repeats their
# five simulations with this package, and ends with [a verdict on each claim](#the-claims).
#
# Every test here is the paper's own, `mmd_test(method="asymptotic")`, which sets the standardised
# MMD² against a normal curve. Each group has n rows and p features, and γ is the bandwidth. The
# runs are as many as the paper's. They take about twenty minutes on one core, so lower `power_runs`
# for a quicker, rougher look.

# %% reduced={"null_runs": 2, "power_runs": 2}
import numpy as np
import pandas as pd
from matplotlib import pyplot as plt
from scipy import stats

import discrepant as dc

null_runs = 500
power_runs = 1000

KERNELS = ["gaussian", "laplacian", "energy"]
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7"]


def zscore(x, y, kernel, bandwidth):
    return dc.mmd_test(x, y, kernel=kernel, bandwidth=bandwidth, method="asymptotic").zscore


print(f"This page has {null_runs} runs of Example 1, and {power_runs} of the others.")
print(f"A simulated power has a standard error of at most {0.5 / power_runs**0.5:.3f}.")

# %% [markdown]
# ## When nothing differs: Example 1
#
# Both groups come from one population, whose neighbouring features are correlated. It is built from
# normal, Poisson or exponential components, and γ = 2p. If the test is right, its statistic z is
# standard normal, and the points of Figure 1 lie on the diagonal.

# %% fold="The simulation"
MODELS = {
    "normal": {"ar1": 0.5},
    "Poisson": {"ar1": 0.5, "law": "poisson(1)"},
    "exponential": {"bands": [0.25, 0.25], "law": "expon", "mean": 0},
}
SHAPES = [(32, 1000), (200, 200), (1000, 100)]
alike = {
    (model, n, p): dc.Population(n_features=p, **MODELS[model])
    for model in MODELS
    for n, p in SHAPES
}


def null_run(run):
    rng = np.random.default_rng([1, run])
    for (model, n, p), population in alike.items():
        x, y = population.sample(n, rng), population.sample(n, rng)
        for kernel in KERNELS:
            yield model, n, p, kernel, zscore(x, y, kernel, 2 * p)


null = pd.DataFrame(
    [row for run in range(null_runs) for row in null_run(run)],
    columns=["model", "n", "p", "kernel", "z"],
)

# %% fold="Figure 1" alt="Nine normal quantile plots of z, all close to the diagonal"
figure, axes = plt.subplots(3, 3, figsize=(8, 7), sharex=True, sharey=True, layout="constrained")
quantiles = stats.norm.ppf((np.arange(null_runs) + 0.5) / null_runs)
settings = null.groupby(["model", "n", "p"], sort=False)
for ax, ((model, n, p), part) in zip(axes.flat, settings, strict=True):
    ax.axline((0, 0), slope=1, color="black", linewidth=0.8)
    for kernel, colour, marker in zip(KERNELS, COLOURS, "o+x", strict=False):
        z = np.sort(part.loc[part["kernel"] == kernel, "z"])
        ax.plot(quantiles, z, marker, color=colour, markersize=4, fillstyle="none", label=kernel)
    ax.set_title(f"{model}, n = {n}, p = {p}", fontsize="medium")
axes[0, 0].legend(frameon=False)
figure.supxlabel("Normal quantile")
figure.supylabel("Quantile of z")

# %% [markdown]
# The normal curve fits, and the three kernels give nearly the same z. But in these populations a
# feature is correlated only with its neighbours. In gene expression and most other real data, a
# few factors run through all the features, and then this test
# [rejects too often](../docs/methods/kernel-tests.md#measured-levels). **For your own data, keep
# the default, which permutes the labels.**
#
# ## Power: Examples 2 to 5
#
# | Example | p | The first group | The second | They first differ in |
# | --- | --- | --- | --- | --- |
# | 2 | 800 | Independent N(0, 1) | Every mean moved by 0.025 | the mean |
# | 3 | 800 | Independent N(0, 1) | Features k apart correlated at 0.7ᵏ | the covariance |
# | 4 | 50 | Independent N(1, 1) | Independent Poisson(1) | the skewness |
# | 5 | 800 | Independent N(0, 1) | Features k apart correlated at 0.5ᵏ | the covariance |
#
# Each simulated study serves all the kernels of its example, so that the differences between
# kernels are more precise than the powers themselves.

# %% fold="The simulation"
plain = dc.Population(n_features=800)
up_to_573 = [round(800**d) for d in np.linspace(0.5, 0.95, 10)]
up_to_1691 = [round(50**d) for d in np.linspace(1, 1.9, 10)]
usual = [(kernel, 2) for kernel in KERNELS]
varied = [(kernel, 1) for kernel in [*KERNELS, "rational_quadratic"]]
varied += [("gaussian", width) for width in (0.5, 1.5, 2)]

# The two populations, the group sizes, and the tests: each a kernel and its width γ/p.
EXAMPLES = {
    2: (plain, dc.Population(mean=1600**-0.5, n_features=800), up_to_573, usual),
    3: (plain, dc.Population(ar1=0.7, n_features=800), up_to_573, usual),
    4: (
        dc.Population(mean=1, n_features=50),
        dc.Population(law="poisson(1)", n_features=50),
        up_to_1691,
        usual,
    ),
    5: (plain, dc.Population(ar1=0.5, n_features=800), up_to_573, varied),
}


def power_run(run):
    rng = np.random.default_rng([2, run])
    for example, (first, second, sizes, tests) in EXAMPLES.items():
        for n in sizes:
            x, y = first.sample(n, rng), second.sample(n, rng)
            for kernel, width in tests:
                yield example, kernel, width, n, zscore(x, y, kernel, width * first.n_features)


studies = pd.DataFrame(
    [row for run in range(power_runs) for row in power_run(run)],
    columns=["example", "kernel", "width", "n", "z"],
)

# %% [markdown]
# Two predictions go beside each simulated power. One is the paper's formula (11), or (12) in
# Example 4, with [its variance corrected](../docs/methods/expansion.md#corrections). The other is
# this package's [refined prediction](../docs/methods/power.md), which also allows for the
# statistic's skewness, and for its wider spread when the groups differ.


# %%
def beside_predictions(example, kernel, width, alpha):
    first, second, sizes, _ = EXAMPLES[example]
    z = scores[example, kernel, width].dropna()
    table = pd.DataFrame({"simulated": (z > stats.norm.isf(alpha)).groupby("n").mean()})
    test = {"kernel": kernel, "bandwidth": width * first.n_features, "method": "asymptotic"}
    for name in ("paper", "refined"):
        curve = dc.power_curve(first, second, sizes, alpha=alpha, approximation=name, **test)
        table[name] = curve.table["power"].to_numpy()
    return table


TEST = ["example", "kernel", "width"]
studies["run"] = studies.groupby([*TEST, "n"]).cumcount()
scores = studies.pivot(index=["run", "n"], columns=TEST, values="z")
power = pd.concat(
    {(*test, alpha): beside_predictions(*test, alpha) for test in scores for alpha in (0.05, 0.1)},
    names=[*TEST, "alpha"],
).sort_index()

# %% [markdown]
# ### A difference in means: Example 2
#
# In Figures 2 to 5, the bars reach two standard errors either side of the simulated power.


# %% fold="Figure 2" alt="Power in Example 2 rises to nearly 1, alike for the three kernels"
def draw(ax, table, colour, marker="o"):
    n, simulated = table.index, table["simulated"]
    error = 2 * np.sqrt(simulated * (1 - simulated) / power_runs)
    (paper,) = ax.plot(n, table["paper"], "--", color=colour, linewidth=1)
    (refined,) = ax.plot(n, table["refined"], color=colour, linewidth=1.5)
    points = ax.errorbar(n, simulated, error, fmt=marker, color=colour, ms=4, elinewidth=0.8)
    ax.set(xscale="log", ylim=(0, 1.02))
    ax.set_xticks(n[::3], n[::3])
    ax.minorticks_off()
    return points, refined, paper


def panels(rows, columns, height):
    size = 9, height
    figure, axes = plt.subplots(rows, columns, figsize=size, sharey=True, layout="constrained")
    figure.supxlabel("Rows in each group, n")
    figure.supylabel("Power")
    return axes


def draw_example(example):
    axes = panels(2, 3, 5.5)
    for row, alpha in zip(axes, (0.05, 0.1), strict=True):
        for ax, kernel, colour in zip(row, KERNELS, COLOURS, strict=False):
            marks = draw(ax, power.loc[example, kernel, 2, alpha], colour)
            ax.set_title(f"{kernel}, level {alpha}", fontsize="medium")
            if ax is axes[0, 0]:
                ax.legend(marks, ["simulated", "refined", "paper"], loc="upper left", frameon=False)


draw_example(2)

# %% [markdown]
# A shift of a fortieth of a standard deviation is invisible in any one feature, yet over 800
# features a few hundred rows a group find it. The three kernels do equally well. **If you expect
# the means to move, the choice of kernel is not worth your time.**
#
# ### A difference in correlation: Example 3

# %% fold="Figure 3" alt="In Example 3 energy has less power than the other two kernels"
draw_example(3)

# %% [markdown]
# This difference is gross: a plot of any two neighbouring features would show it in 30 rows. The
# kernels need hundreds, and energy needs about twice as many as the other two. **A kernel test that
# finds nothing in a small study says little about the correlations.**
# [`compare`](../docs/compare.md) has a statistic for them.
#
# ### A difference in shape: Example 4

# %% fold="Figure 4" alt="Power in Example 4 is low even at the largest size"
draw_example(4)

# %% [markdown]
# One group holds whole numbers and the other does not. But their means and variances agree, and
# so with only 50 features the tests are all but blind up to several hundred rows a group. Even at
# 1,691 the best of them misses more often than not. **To find a change of shape, use `compare`, or
# [screen the features](../docs/screening.md) one by one.**
#
# ### Which kernel, and which bandwidth: Example 5
#
# When only the covariances differ, the signal is proportional to one number, which the paper calls
# h(γ). The package derives it from the kernel's formula. Here it is at γ = p, in units of 1/p:

# %%
RANKED = ["gaussian", "laplacian", "rational_quadratic", "energy"]
formulas = pd.Series({kernel: dc.symbolic.derive(kernel).h for kernel in RANKED})
at = {"gamma": 1, "C": 2, "alpha": 0.5}  # C is twice the total variance.
h = formulas.map(lambda formula: float(formula.subs({s: at[s.name] for s in formula.free_symbols})))
pd.DataFrame({"h": formulas, "at γ = p": h})

# %% fold="Figure 5" alt="Power is highest for the Gaussian kernel and the least bandwidth"
by_kernel = {kernel.replace("_", " "): (5, kernel, 1) for kernel in RANKED}
by_width = {f"γ/p = {width}": (5, "gaussian", width) for width in (0.5, 1, 1.5, 2)}
titles = "Four kernels at γ = p", "The Gaussian kernel at four bandwidths"
for ax, tests, title in zip(panels(1, 2, 4), (by_kernel, by_width), titles, strict=True):
    looks = zip(tests.values(), COLOURS, "o^sD", strict=True)
    points = [draw(ax, power.loc[*test, 0.05], *look)[0] for test, *look in looks]
    ax.legend(points, tests, frameon=False)
    ax.set_title(title, fontsize="medium")

# %% [markdown]
# Solid lines are the refined prediction and dashed ones the paper's, at level 0.05. The kernels
# rank as h says, and halving the Gaussian kernel's bandwidth does about as much as doubling the
# study. The default, the median squared distance, is close to 2p here. **If you expect the
# correlations to change, plan on a smaller bandwidth.** `dc.rank_kernels` compares the choices for
# your own assumptions. Choose before you see the data, since the best of several p-values is no
# longer a p-value.
#
# ### How good are the predictions?
#
# This is the mean absolute gap between predicted and simulated power, over all the sizes, kernels
# and levels. The last column is the gap that Monte Carlo error would leave to a perfect prediction.

# %% fold="The table"
gaps = power[["paper", "refined"]].sub(power["simulated"], axis=0).abs()
chance = np.sqrt(2 / np.pi * power["refined"] * (1 - power["refined"]) / power_runs)
gaps.assign(chance=chance).groupby("example").mean().round(3)

# %% [markdown]
# Both predictions are close here. Only in Example 2 is the paper's clearly further off than chance
# would leave it: it falls short at the largest sizes.
# [How power is predicted](../docs/methods/power.md#accuracy) measures both with many more runs, and
# on populations that the paper does not try.
#
# ## The claims
#
# The paper gives its simulations as pictures, without numbers, so its column holds what its text
# says. The run decides each verdict:
#
# - A predicted rate *holds* if every simulated one is within three standard errors of it, and
#   *holds roughly* if the mean gap is at most 0.05.
# - An order *holds* if each step is over three standard errors, and *fails* if one is as far the
#   wrong way.
# - Powers are *the same* if their means over the sizes are within 0.02. They are *near the level*
#   of 0.05 if below 0.1, and *above* it if by three standard errors.
#
# Three powers in a row are for the Gaussian, Laplacian and energy kernels.


# %% fold="The verdicts"
def verdict(holds):
    return "holds" if holds else "fails"


def matches(simulated, predicted, count):
    # The binomial's own limits, as three standard errors mislead near 0 and 1.
    low, high = stats.binom.interval(0.9973, count, predicted)
    inside = (simulated * count).round().between(low, high)
    gap = (simulated - predicted).abs().mean()
    ours = f"{inside.sum()} of {len(inside)} within error; mean gap {gap:.3f}"
    return ours, "holds" if inside.all() else "holds roughly" if gap <= 0.05 else "fails"


def formula_matches(example):
    return matches(power.loc[example, "simulated"], power.loc[example, "paper"], power_runs)


def listing(values):
    return ", ".join(f"{value:.2f}" for value in values)


def same(tests):
    means = rejects[tests].mean()
    return listing(means), verdict(np.ptp(means) <= 0.02)


def descending(tests):
    by_run = rejects[list(tests)].groupby("run").mean()
    steps = by_run.diff(-1, axis=1).iloc[:, :-1]
    step, error = steps.mean(), 3 * steps.sem()
    outcome = "holds" if all(step > error) else "fails" if any(step < -error) else "undecided"
    return listing(by_run.mean()), outcome


rejects = (scores > stats.norm.isf(0.05)).astype(float).where(scores.notna())
levels = (null["z"] > stats.norm.isf(0.05)).groupby([null["model"], null["n"], null["kernel"]])
skewed = rejects[4].dropna().groupby("n").mean()
early, late = skewed[2 * skewed.index < 50**1.5].mean(), skewed.iloc[-1]
beyond = 0.05 + 3 * (0.05 * 0.95 / power_runs) ** 0.5
printed_h = [1, 0.6, 0.5, 0.25]
claims = [
    ("Example 1: the level of 0.05", "accurate in all", *matches(levels.mean(), 0.05, null_runs)),
    ("Example 2: formula (11)", "fits the power", *formula_matches(2)),
    ("Example 2: the three kernels", "the same", *same([(2, k, 2) for k in KERNELS])),
    ("Example 3: formula (11)", "fits the power", *formula_matches(3)),
    ("Example 3: Gaussian, Laplacian", "the same", *same([(3, k, 2) for k in KERNELS[:2]])),
    ("Example 4: formula (12)", "fits the power", *formula_matches(4)),
    ("Example 4: power at 2n < p^1.5", "near the level", listing(early), verdict(all(early < 0.1))),
    (
        "Example 4: power at n = p^1.9",
        "above the level",
        listing(late),
        verdict(all(late > beyond)),
    ),
    (
        "Example 5: h of the four kernels",
        listing(printed_h),
        listing(h),
        verdict(np.allclose(h, printed_h, atol=0.005)),
    ),
    ("Example 5: their mean power", "falls in that order", *descending(by_kernel.values())),
    ("Example 5: mean power as γ grows", "falls", *descending(by_width.values())),
]
pd.DataFrame(claims, columns=["Claim", "The paper", "This run", "Verdict"])

# %% [markdown]
# Each formula is checked at 60 points, so an odd miss can be chance.
#
# ### What differs from the paper, and what is left out
#
# - Group sizes are the paper's powers of p, rounded to the nearest row.
# - The test estimates tr Σ² by a formula that
#   [does not move with the mean](../docs/methods/kernel-tests.md#the-normal-limit), in place of the
#   one that the paper cites.
# - Formula (12) gets the exact MMD² of Example 4, where the paper simulates it.
# - The paper's text gives no level for Figure 4, so it has both of those of Figures 2 and 3.
# - Tables 1 to 3 and the theorems concern limits, which no simulation settles.
#   [The expansion of MMD²](../docs/methods/expansion.md) checks their algebra, and lists the errors
#   that it finds.
