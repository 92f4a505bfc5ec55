# %% [markdown]
# # The MAC paper, reproduced
#
# Jiang, Zhao, Ma and Fan (2022), *Consistent screening procedures in high-dimensional binary
# classification*, rank features by MAC: the largest chi-square of the groups against an interval,
# or against crossed intervals. This page repeats the simulations in their supplement, adds this
# package's other tests to the field, and ends with [a verdict on each claim](#the-claims).
#
# Each simulation has the supplement's number of runs. They take about 45 minutes on one core.

# %% reduced={"reduction": 200}
import numpy as np
import pandas as pd
from matplotlib import pyplot as plt
from scipy import special, stats

import discrepant as dc

ALPHA = 0.05
reduction = 1  # Raise it for a quicker, rougher run.

# %% fold="The number of runs"
in_full = {"Examples 1–5": 2000, "Examples 6–9": 2000, "Table S4": 500}
runs = -(-pd.Series(in_full | {"Figure S4": 500_000, "Figure S6": 1_000_000}) // reduction)
errors = (0.5 / runs.filter(like="Examples") ** 0.5).round(3)
pd.DataFrame({"runs": runs, "largest standard error of a power": errors}, runs.index)

# %% [markdown]
# ## Bumps and ripples in one feature: Examples 1 to 5
#
# The first group is uniform, or lognormal in Example 3. The second has that density times a
# pattern, whose width, frequency or height is c. Two of the printed densities need mending: that of
# Example 4 is rescaled to integrate to 1, and in Example 5 c stops at 1, past which the density is
# negative. The supplement gives the range of c, and the steps within it are ours.

# %% alt="The second group's density: a bump beside a dip, or regular ripples"
# The first group's law, the pattern, and the values of c.
PATTERNS = {
    1: (
        stats.uniform(-1, 2),
        lambda x, c: 1 + 4 * x * np.maximum(c - abs(x), 0) / c**2,
        [0.2, 0.4, 0.6, 0.8, 1],
    ),
    2: (stats.uniform(-1, 2), lambda x, c: 1 + np.sin(2 * np.pi * c * x), [0.5, 2, 3, 4, 5]),
    3: (
        stats.lognorm(1),
        lambda x, c: 1 + c * np.sin(2 * np.pi * np.log(x)),
        [-1, -0.6, 0.3, 0.6, 1],
    ),
    4: (stats.uniform(), lambda x, c: np.exp(c * np.sin(5 * np.pi * x)), [0.3, 0.6, 1, 1.5, 2]),
    5: (stats.uniform(), lambda x, c: 1 + c * np.cos(5 * np.pi * x), [0.2, 0.4, 0.6, 0.8, 1]),
}


def patterned(example, c, shape, rng):
    """Draw from the second group, by rejection."""
    law, pattern, _ = PATTERNS[example]
    ceiling = np.exp(c) if example == 4 else 2
    kept, count = np.empty(0), np.prod(shape)
    while len(kept) < count:
        x = law.rvs(2 * count, random_state=rng)
        kept = np.r_[kept, x[rng.uniform(0, ceiling, len(x)) < pattern(x, c)]]
    return kept[:count].reshape(shape)


figure, axes = plt.subplots(1, 5, figsize=(10, 2), layout="constrained")
for ax, (example, (law, _, steps)) in zip(axes, PATTERNS.items(), strict=True):
    y = patterned(example, steps[-2], 100_000, np.random.default_rng(0))
    grid = np.linspace(*law.ppf([0, 0.9 if example == 3 else 1]), 81)
    ax.stairs(np.histogram(y, grid)[0] / len(y) / np.diff(grid), grid, fill=True, color="#56B4E9")
    ax.plot(grid, law.pdf(grid), color="black", linewidth=1)
    ax.set(title=f"Example {example}, c = {steps[-2]}", yticks=[])

# %% [markdown]
# The line is the first group, and the histogram the second. `mac_scores` takes thousands of
# simulated studies as the columns of one table. Its rivals are Kolmogorov–Smirnov (KS),
# Anderson–Darling (AD) and Cramér–von Mises (CvM), and all four get their critical values from
# simulated null studies. The kernel tests use 199 permutations, at the largest size only. "Narrow
# MMD" has a hundredth of the default bandwidth, which is a tenth of the distance.

# %% fold="The simulation"
SIZES = [(120, 90), (180, 150), (200, 200)]
CLASSICS = ["KS", "AD", "CvM"]


def classics(x, y):
    """The three statistics of each column, up to constant factors, for data without ties."""
    n, m = len(x), len(y)
    steps = np.where(np.vstack([x, y]).argsort(axis=0) < n, m, -n)
    squared_gaps = steps.cumsum(axis=0)[:-1] ** 2.0
    below = np.arange(1, n + m)
    return pd.DataFrame(
        {
            "KS": squared_gaps.max(axis=0),
            "AD": 1 / (below * below[::-1]) @ squared_gaps,
            "CvM": squared_gaps.sum(axis=0),
        }
    )


def statistics(x, y):
    scores = dc.mac_scores(np.vstack([x, y]), np.repeat([0, 1], [len(x), len(y)]))
    return classics(x, y).assign(MAC=np.asarray(scores))


def kernel_tests(x, y, rng):
    usual = dc.mmd_test(x, y, n_resamples=199, rng=rng)
    narrow = dc.mmd_test(x, y, bandwidth=usual.bandwidth / 100, n_resamples=199, rng=rng)
    energy = dc.energy_test(x, y, n_resamples=199, rng=rng)
    results = {"MMD": usual, "narrow MMD": narrow, "energy": energy}
    return {name: result.pvalue <= ALPHA for name, result in results.items()}


def one_feature(example, n, m, count):
    """The power of MAC and the classic tests at each c."""
    law, _, steps = PATTERNS[example]
    rng = np.random.default_rng([example, n, m])
    null = law.rvs((n + m, 10 * count), random_state=rng)
    critical = statistics(null[:n], null[n:]).quantile(1 - ALPHA)
    for c in steps:
        x, y = law.rvs((n, count), random_state=rng), patterned(example, c, (m, count), rng)
        yield {"example": example, "n": n, "c": c, **(statistics(x, y) > critical).mean()}


def one_feature_kernels(run):
    rng = np.random.default_rng([0, run])
    for example, (law, _, steps) in PATTERNS.items():
        for c in steps:
            x, y = law.rvs(200, random_state=rng), patterned(example, c, 200, rng)
            yield {"example": example, "n": 200, "c": c, **kernel_tests(x, y, rng)}


rows = [
    row for e in PATTERNS for n, m in SIZES for row in one_feature(e, n, m, runs["Examples 1–5"])
]
rows += [row for run in range(runs["Examples 1–5"]) for row in one_feature_kernels(run)]
single = pd.DataFrame(rows).astype(float).groupby(["example", "n", "c"]).mean()

# %% fold="The figure" alt="Power in Examples 1 to 5: MAC is well above KS, AD and CvM"
LOOKS = {
    "MAC": ("#0072B2", "o-"),
    "KS": ("#222222", ".:"),
    "AD": ("#777777", ".--"),
    "CvM": ("#AAAAAA", ".-"),
    "MMD": ("#D55E00", "^--"),
    "narrow MMD": ("#E69F00", "v-"),
    "energy": ("#009E73", "x-."),
    "compare": ("#CC79A7", "s-"),
}


def draw(ax, table, title):
    for test, (colour, style) in LOOKS.items():
        if test in table.dropna(axis=1):
            ax.plot(table[test], style, color=colour, markersize=4, label=test)
    ax.set_title(title, fontsize="medium")
    ax.set_ylim(0, 1.03)


def finish(figure):
    lines, names = figure.axes[-1].get_legend_handles_labels()
    figure.legend(lines, names, loc="outside upper center", ncols=len(names), frameon=False)
    figure.supxlabel("c")
    figure.supylabel(f"Power at level {ALPHA}")


figure, axes = plt.subplots(5, 3, figsize=(9, 10), sharey=True, layout="constrained")
for row, example in zip(axes, PATTERNS, strict=True):
    for ax, (n, m) in zip(row, SIZES, strict=True):
        draw(ax, single.loc[example, n], f"Example {example}, {n} + {m} rows")
finish(figure)

# %% [markdown]
# This figure holds the supplement's S1 and S2. Here is the mean power over c, at 200 + 200 rows:

# %%
largest = single.xs(200, level="n").groupby("example").mean()
largest[["MAC", *CLASSICS, "MMD", "narrow MMD", "energy"]].round(2)

# %% [markdown]
# A ripple adds to the distribution function in one place and takes it back in the next, so tests
# built on that function see little. MAC looks inside each interval. **If a treatment might empty
# one range of values and fill its neighbour, as when a subgroup responds, KS and the default kernel
# tests can miss what MAC finds.**
#
# On average the narrow kernel does as well or better, but we chose its bandwidth knowing the size
# of the ripples. MAC needs no such choice, and says where the difference is. These examples were
# made to favour local tests. For a plain shift MAC is the weaker one, which is why
# [`screen_marginal`](../docs/screening.md) combines statistics by default.
#
# ## A few features together: Examples 6 to 9
#
# | Example | Features | What differs, by an amount c |
# | --- | --- | --- |
# | 6 | 3 | Two have the bump of Example 1, and the third is their weighted mean |
# | 7 | 3 | The same, with the ripples of Example 4 |
# | 8 | 5, normal | The first two have the correlation 2√(c(1 − c)), and not 0 |
# | 9 | 5, multivariate t with 4 degrees of freedom | The same |
#
# The groups have 180 and 160 rows. The density printed for Example 6 is a miscopy of Example 1's,
# which we use. MAC's critical value comes from the permutations of the studies at c = 0, where the
# groups are alike. The classic tests take one feature at a time, so each is judged by its largest
# statistic over the features. `compare`, this package's overall test, joins the field.

# %% fold="The simulation"
N, M = 180, 160
JOINT = {
    6: [0, 0.3, 0.5, 0.8],
    7: [0, 0.4, 0.8, 1.2],
    8: [0, 0.05, 0.15, 0.3],
    9: [0, 0.05, 0.15, 0.3],
}


def joint_group(example, c, size, rng):
    """Rows of the second group, which at c = 0 is the first."""
    if example in (6, 7):
        marginal = {6: 1, 7: 4}[example]
        law = PATTERNS[marginal][0]
        pair = patterned(marginal, c, (size, 2), rng) if c else law.rvs((size, 2), random_state=rng)
        return np.c_[pair, pair @ [0.3, 0.7]]
    rows = rng.normal(size=(size, 5))
    if example == 9:
        rows /= np.sqrt(rng.chisquare(4, (size, 1)) / 4)
    rows[:, :2] = rows[:, :2] @ np.sqrt([[1 - c, c], [c, 1 - c]])
    return rows


def joint_critical(example, count):
    """For each classic test, the critical value of its largest statistic over the features."""
    rng = np.random.default_rng(example)
    rows = joint_group(example, 0, (N + M) * count, rng).reshape(N + M, -1)
    by_feature = classics(rows[:N], rows[N:])
    study = np.arange(count).repeat(len(by_feature) // count)
    return by_feature.groupby(study).max().quantile(1 - ALPHA)


def joint_run(run):
    rng = np.random.default_rng([6, run])
    for example, steps in JOINT.items():
        for c in steps:
            x, y = joint_group(example, 0, N, rng), joint_group(example, c, M, rng)
            mac = dc.mac_test(x, y, n_resamples=63, rng=rng)
            groups = np.repeat([0, 1], [N, M])
            overall = dc.compare(np.vstack([x, y]), groups, kinds=False, n_resamples=199, rng=rng)
            yield {
                "example": example,
                "c": c,
                "MAC": mac.statistic,
                "permuted": mac.null_values,
                **classics(x, y).max(),
                **kernel_tests(x, y, rng),
                "compare": overall.pvalue <= ALPHA,
            }


def joint_power(example, studies):
    critical = joint_critical(example, 2 * runs["Examples 1–5"])
    critical["MAC"] = np.quantile(np.concatenate([*studies.query("c == 0")["permuted"]]), 1 - ALPHA)
    rejects = studies.assign(**(studies[critical.index] > critical))
    return rejects.drop(columns=["example", "permuted"]).groupby("c").mean()


studies = pd.DataFrame([row for run in range(runs["Examples 6–9"]) for row in joint_run(run)])
joint = pd.concat({e: joint_power(e, part) for e, part in studies.groupby("example")})

# %% fold="The figure" alt="Power in Examples 6 to 9: only MAC does well in all four"
figure, axes = plt.subplots(2, 2, figsize=(9, 6), sharey=True, layout="constrained")
for ax, example in zip(axes.flat, JOINT, strict=True):
    draw(ax, joint.loc[example], f"Example {example}")
finish(figure)

# %% [markdown]
# This is the supplement's Figure S3, with other rivals. MAC is at or near the top in all four, and
# no other test is. The narrow kernel that suits Examples 6 and 7 is poor in 8 and 9, and `compare`
# is the other way round. In Examples 8 and 9 each feature alone has the same law in both groups, so
# the classic tests stay at their level. **If two features may change their relation but not their
# values, no one-at-a-time screen will find them. [Screen the pairs](../docs/pairs.md).**
#
# ## Ordinary signals among 2,000 features: Table S4
#
# Does MAC lose anything where KS already does well? In Examples B1 to B6, four to eight of 2,000
# features matter, with 200 rows a group. They are shifted normals in B1, B3 and B5, the last two
# correlated; B4 and B6 are B3 and B5 made lognormal; and B2 is a logistic model. The supplement
# omits the law of B2's five features, and we take them as standard normal.
#
# The measure is the smallest model: how far down the ranking you must go to have all the features
# that matter. We rank by MAC₁, as the supplement's text says, though its table has the label MAC-F.

# %% fold="The simulation"
GROUPS = np.repeat([0, 1], 200)
DECAYING = 0.8 ** abs(np.subtract.outer(range(8), range(8)))


def shifted(mean, cov, rng):
    return rng.multivariate_normal(0 * mean, cov, len(GROUPS)) + np.outer(GROUPS, mean)


def logistic(rng):
    x = rng.normal(size=(2000, 5))
    log_odds = -3 + 2 * x[:, :3].sum(axis=1) + 3 * np.sin(x[:, 3]) + 4 * x[:, 4] ** 2
    is_case = rng.random(len(x)) < special.expit(log_odds)
    return np.vstack([x[~is_case][:200], x[is_case][:200]])


def informative(rng):
    """The features that matter in each example."""
    decaying = shifted(DECAYING @ np.full(8, -0.41), DECAYING, rng)
    opposed = shifted(0.63 * np.array([1, -1, -1, 1]), 0.8 + 0.2 * np.eye(4), rng)
    return {
        "B1": shifted(np.full(8, 1.922), np.eye(8), rng),
        "B2": logistic(rng),
        "B3": decaying,
        "B4": np.exp(2 * decaying),
        "B5": opposed,
        "B6": np.exp(2 * opposed),
    }


def screening_run(run):
    """The smallest model of each example. All six share the features that are noise."""
    rng = np.random.default_rng([10, run])
    signals = informative(rng)
    data = np.hstack([*signals.values(), rng.normal(size=(len(GROUPS), 2000))])
    ends = np.cumsum([signal.shape[1] for signal in signals.values()])
    for statistic in ("mac", "ks"):
        table = dc.screen_marginal(data, GROUPS, statistic=statistic, top=10).table
        *scores, noise = np.split(table["statistic"].sort_index().to_numpy(), ends)
        for example, own in zip(signals, scores, strict=True):
            size = len(own) + np.count_nonzero(noise[len(own) :] >= own.min())
            yield example, statistic.upper(), size, size == len(own)


models = pd.DataFrame(
    [row for run in range(runs["Table S4"]) for row in screening_run(run)],
    columns=["example", "screen", "size", "is_exact"],
)

# %% fold="The table"
printed = pd.Series({"B1": 8, "B2": 5, "B3": 8, "B4": 8, "B5": 4, "B6": 4}, name="the supplement")
by_screen = models.groupby(["example", "screen"])
medians, exact = by_screen["size"].median().unstack(), by_screen["is_exact"].mean().unstack()
parts = printed, medians.add_prefix("median, "), exact.round(2).add_prefix("perfect, ")
pd.concat(parts, axis=1).rename_axis("example")

# %% [markdown]
# "Perfect" is the share of runs in which no noise outranks a feature that matters. The medians
# are the supplement's, but for MAC in B2. They hide a cost, though: where the signals are weak, in
# B2, B5 and B6, KS is perfect clearly more often. In B5 and B6 MAC is perfect in about half the
# runs, so other random numbers could make its median 5. **If you expect plain shifts, do not screen
# by MAC alone.** Leave `statistic=` at its default.
#
# ## How large is MAC by chance? Figures S4 and S6
#
# MAC is the largest of many chi-squares, so a chi-square table does not apply to it. The supplement
# simulates its null distribution, from a law that it does not name. We use independent normal
# features, and for Figure S6 uniform ones too. To save time, each sample of two features is
# scored under 128 labelings.


# %% fold="The simulation"
def mac1_null(count):
    rng = np.random.default_rng(11)
    tables = (rng.normal(size=(len(GROUPS), 2000)) for _ in range(0, count, 2000))
    return np.concatenate([dc.mac_scores(table, GROUPS) for table in tables])


def mac2_null(law, n, m, count):
    """128 labelings of each sample: its own and 127 permutations."""
    rng = np.random.default_rng([12, n, *law.encode()])
    values = []
    for _ in range(0, count, 128):
        rows = getattr(rng, law)(size=(n + m, 2))
        test = dc.mac_test(rows[:n], rows[n:], n_resamples=127, rng=rng)
        values.append(np.r_[test.statistic, test.null_values])
    return np.array(values)


nulls = {
    "MAC₁": mac1_null(runs["Figure S4"]),
    "MAC₂": mac2_null("normal", 200, 200, runs["Figure S4"]).ravel(),
}
logs = {law: np.log(mac2_null(law, 435, 436, runs["Figure S6"])) for law in ("normal", "uniform")}

# %% fold="Figures S4 and S6" alt="Histograms of MAC under the null, skewed to the right"
PRINTED_LOG = stats.norm(3.006, 0.163)
figure, axes = plt.subplots(1, 3, figsize=(10, 3.2), layout="constrained")
for ax, (name, values) in zip(axes, nulls.items(), strict=False):
    ax.hist(values, np.arange(0, 40, 0.5), density=True, color="#56B4E9")
    ax.set(xlabel=name, title="S4: 200 + 200 rows")
grid = np.linspace(2.4, 3.8, 57)
for (law, values), colour in zip(logs.items(), ("#0072B2", "#009E73"), strict=True):
    axes[2].hist(values.ravel(), grid, density=True, histtype="step", color=colour, label=law)
axes[2].plot(grid, PRINTED_LOG.pdf(grid), "--", color="#D55E00", label="the paper's")
axes[2].set(xlabel="log MAC₂", title="S6: 435 + 436 rows")
axes[2].legend(frameon=False, fontsize="small", handlelength=1.5)
axes[0].set_ylabel("Density")

theory = {"MAC₁": 8 * np.log(2 * 200 * 200) + 1, "MAC₂": 8 * np.log(2 * 200 * 200) + 3}
points = pd.DataFrame(
    {name: np.quantile(values, [0.5, 0.95, 0.995, 1]) for name, values in nulls.items()},
    index=["median", "95%", "99.5%", "largest"],
)
points.T.assign(**{"the theory's threshold": theory})

# %% [markdown]
# That table is for 200 + 200 rows. The threshold of the paper's theorem is safe, and so far above
# anything that chance gives that it would discard most real signals.
#
# Figure S6 fits a normal curve to log MAC₂, with mean 3.006 and standard deviation 0.163. The next
# table sets ours beside it, and counts how often chance passes that curve's 99.9% point.

# %% fold="The table"
moments = pd.DataFrame(
    {
        f"{law} features": {
            "mean": values.mean(),
            "its standard error": pd.Series(values.mean(axis=1)).sem(),
            "standard deviation": values.std(),
            "share past the 99.9% point": (values > PRINTED_LOG.isf(0.001)).mean(),
        }
        for law, values in logs.items()
    }
).T
moments.map("{:.4f}".format)

# %% [markdown]
# The curve is close in the middle and too light in the tail, which is where a screen of many pairs
# sets its cutoff. The null also moves with the law of the features, and much further with ties.
# **Do not borrow a cutoff from these figures.** `screen_marginal` and
# [`screen_pairwise`](../docs/pairs.md) find theirs by permuting your own data.
#
# ## The claims
#
# The supplement gives its power as pictures, without numbers, so there its column holds what its
# text says. The run decides each verdict:
#
# - An order of mean powers *holds* if each step is over three standard errors, and *fails* if one
#   is as far the wrong way. "The classics" is the best of KS, AD and CvM.
# - A power is *very low* if its mean over c is below 0.25.
# - A moment of log MAC₂ *holds* if it lies between those for normal and uniform features.
# - The curve's tail *holds* if the share past its 99.9% point is within a factor of two of 0.001.


# %% fold="The verdicts"
def verdict(holds):
    return "holds" if holds else "fails"


def listing(values, form=".2f"):
    return ", ".join(format(value, form) for value in values)


def descending(*powers):
    """Judge an order of mean powers, with their errors taken as independent."""
    means = [np.mean(power) for power in powers]
    variances = np.array([np.sum(power * (1 - power)) / len(power) ** 2 for power in powers])
    steps = -np.diff(means)
    errors = 3 * np.sqrt((variances[1:] + variances[:-1]) / runs["Examples 1–5"])
    outcome = "holds" if all(steps > errors) else "fails" if any(steps < -errors) else "undecided"
    return listing(means), outcome


def beats_classics(table):
    return descending(table["MAC"], table[table[CLASSICS].mean().idxmax()])


def marginals_differ(example):
    """Whether any classic test of single features rejects more often than its level."""
    power = joint.loc[example, CLASSICS].drop(0)
    error = (ALPHA * (1 - ALPHA) / (len(power) * runs["Examples 6–9"])) ** 0.5
    return listing(power.mean()), verdict(power.mean().max() > ALPHA + 3 * error)


def between(moment, value):
    ours = moments[moment]
    return str(value), listing(ours, ".3f"), verdict(ours.min() <= value <= ours.max())


def same_medians(example):
    ours = medians.loc[example, ["MAC", "KS"]]
    return (
        listing([printed[example]] * 2, "g"),
        listing(ours, "g"),
        verdict(all(ours == printed[example])),
    )


by_size = [single["MAC"].xs(n, level="n") for n, _ in reversed(SIZES)]
lognormal = single.loc[3, CLASSICS].groupby("n").mean().max()
highest, tails = points.loc["largest"], moments["share past the 99.9% point"]
claims = {
    f"Example {e}: MAC, the classics": ("MAC is higher", *beats_classics(single.loc[e]))
    for e in PATTERNS
}
claims["Examples 1–5: MAC at 400, 330, 210 rows"] = "falls", *descending(*by_size)
claims["Example 3: KS, AD, CvM, each at its best size"] = (
    "very low",
    listing(lognormal),
    verdict(lognormal.max() < 0.25),
)
for e in (8, 9):
    claims[f"Example {e}: power of KS, AD, CvM"] = "single features differ", *marginals_differ(e)
claims |= {f"Table S4, {e}: MAC, KS": same_medians(e) for e in printed.index}
claims["Theorem 1: largest null MAC₁, MAC₂"] = (
    f"below {listing(theory.values(), '.1f')}",
    listing(highest, ".1f"),
    verdict(all(highest < pd.Series(theory))),
)
claims["Figure S6: mean"] = between("mean", 3.006)
claims["Figure S6: standard deviation"] = between("standard deviation", 0.163)
claims["Figure S6: the normal curve's tail"] = (
    "0.001",
    listing(tails, ".4f"),
    verdict(tails.between(0.0005, 0.002).all()),
)
verdicts = pd.DataFrame(claims, index=["The supplement", "This run", "Verdict"])
verdicts.T.rename_axis("Claim")

# %% [markdown]
# The supplement's main claim stands: MAC finds local differences that the classic tests miss. Of
# the failures, those of Examples 8 and 9 are a slip in its description, as only the dependence
# differs. That of B2 may come from our guess at the missing law. And the supplement offers its
# normal curve as an approximation, with no promise about the tail; we test the tail because a
# screen depends on it.
#
# ### What is left out
#
# - The rivals ZZZ and gCvM, and every claim about them, which includes the ranking in Examples 6
#   to 9. The supplement cites them without defining them, and this package has neither.
# - Examples 4.1 to 4.8, with Tables S1 to S3, S5 and S6. They are defined only in the paper's main
#   text, and this page is built from the supplement alone.
# - Figure S5, which needs the authors' data.
