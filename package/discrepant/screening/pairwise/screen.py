"""The MAC-F procedure: single features first, then pairs."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...calibration import adjust_for_covariates, qvalues
from ...execution import resume, sending_data_once
from ...inputs import Floats, InputError, Study, check_count, listed, plural, pool
from ...mac import MacTable
from ...mac.joint import joint_search
from ...mac.testing import table_at
from ..rules import theory_threshold
from .candidates import Anchored, Candidates, Indices, Listed, Tiles, named_anchors, named_pairs
from .nulls import PairTests, complete_rows, pooled_pvalues
from .outcome import PairScreen
from .scores import best_pairs, check_pairable
from .selecting import FIRST_ROUND, Rules, Selector, pvalues_in_rounds
from .singles import Singles, screen_singles

STAGES = np.array(["M21", "M22", "M1"])


@sending_data_once()
def screen_pairwise(
    data: Any,
    groups: Any,
    fdr: float = 0.05,
    *,
    pairs: Any = None,
    anchors: Any = None,
    top: int | None = None,
    quantile: Any = None,
    threshold: Any = None,
    marginal: dict[str, Any] | None = None,
    strata: Any = None,
    clusters: Any = None,
    covariates: Any = None,
    keep: int = 10_000,
    n_resamples: int = 512,
    executor: Any = None,
    checkpoint: Any = None,
    rng: Any = None,
) -> PairScreen:
    """Find the pairs of features that tell two groups apart better than either feature alone.

    Parameters
    ----------
    data
        (observations, features): an array, data frame, sparse matrix or memory map. A pair with
        missing values is tested on the rows that both of its features have.
    groups
        One of two labels for each row, or the name of a column.
    fdr
        The false discovery rate, among pairs and among single features.
    pairs, anchors
        Search only a list of pairs of names, or only the pairs with one of these features.
    top, quantile, threshold
        Select by one of the MAC paper's rules instead: the first so many pairs, those beyond a
        quantile of their null distribution, or those above a number or above the "theory" value,
        8 log(2nm × pairs) + 3. Two values are for M21 and for M22. In M22 a threshold applies to
        the gain over the selected feature.
    marginal
        Another rule for the single features, as for `screen_marginal`: ``{"quantile": 0.995}``.
    strata, clusters, covariates
        Labels move only within strata, and a cluster's rows move together. Covariates are
        allowed for by permuting residuals, which is approximate.
    keep
        The most pairs that are held in memory, and so the most that can be selected.
    n_resamples
        The permutations for each test of a pair that may be selected. Smaller p-values come from
        a fitted tail.
    executor, checkpoint
        An executor or Dask client to run on, and a path at which to keep finished work.
    rng
        A seed or a NumPy generator.

    Returns
    -------
    A `PairScreen`, with ``.table``, ``.selected`` and the ``.marginal`` screen.

    Notes
    -----
    Single features are screened first. Pairs are then tested if neither feature was selected
    (M21) or one was (M22). A pair's p-value is the largest of three: for the groups being alike,
    and for each feature adding nothing to the other. The last two permute labels among rows that
    are close in the other feature, which is approximate.

    References
    ----------
    Jiang, Zhao, Ma and Fan, Consistent screening procedures in high-dimensional binary
    classification.

    Examples
    --------
    >>> data = np.random.default_rng(0).normal(size=(120, 50))
    >>> found = screen_pairwise(data, data[:, 3] * data[:, 8] > 0, rng=1)
    >>> found.marginal.selected, found.selected
    ([], [(3, 8)])
    """
    rules = Rules.checked(fdr, top, quantile, threshold, marginal)
    keep = check_count("keep", keep, most=10**7)
    n_resamples = check_count("n_resamples", n_resamples, 128, 10**6)
    if pairs is not None and anchors is not None:
        raise InputError("Give only one of `pairs=` and `anchors=`.")
    study = pool(
        [data], groups, strata=strata, clusters=clusters, covariates=covariates, nan_policy="keep"
    )
    check_pairable(study)
    pairs = None if pairs is None else named_pairs(study.features, pairs)
    anchors = None if anchors is None else named_anchors(study.features, anchors)
    study = adjust_for_covariates(study)
    settings = {
        "fdr": rules.m21.fdr,
        "top": rules.m21.top,
        "quantile": quantile,
        "threshold": threshold,
        "marginal": asdict(rules.m1),
        "keep": keep,
        "n_resamples": n_resamples,
    }
    seed, checkpoint = resume(
        checkpoint, rng, study, screen="pairs", pairs=pairs, anchors=anchors, **settings
    )
    options = {"executor": executor, "checkpoint": checkpoint}
    alone, singles = screen_singles(study, rules.m1, seed, **options)
    candidates = _candidates(study, singles.varies, pairs, anchors)
    n_pairs = candidates.count(singles.varies)
    n_tested = n_pairs - candidates.count(singles.kept)
    n, m = study.design.sizes
    theory = theory_threshold(n, m, n_tested, degrees=3)

    ranking = singles.ranking(rules.m21)
    tiles = Tiles(candidates, len(study.rows))
    best, scores = best_pairs(study, tiles, ranking, keep, **options)
    stages = singles.kept[best].sum(axis=1)
    testable = slice(np.count_nonzero(stages < 2))
    pooled = pooled_pvalues(study, candidates, n_tested, scores[testable], seed, **options)
    tests = PairTests(study, best[testable], scores[testable], pooled, n_resamples, seed, **options)
    selects = Selector(rules, scores - ranking.handicap(*best.T), stages == 1, n_tested, theory)
    pvalues, is_cut_short = pvalues_in_rounds(tests, selects)

    table = _table(study, singles, best, scores, pvalues, selects)
    notes = _notes(study, singles, n_pairs - n_tested, is_cut_short and keep < n_tested)
    return PairScreen(
        table=table.reset_index(drop=True),
        marginal=alone,
        best=_cells(study, best[table.index[0]]),
        rule=rules.describe(theory),
        group_sizes=study.design.group_sizes,
        n_pairs=n_pairs,
        n_tested=n_tested,
        notes=(*study.notes, *notes),
        settings=settings | study.design.settings,
        seed=seed,
    )


def _candidates(
    study: Study,
    varies: NDArray[np.bool_],
    pairs: Indices | None,
    anchors: NDArray[np.bool_] | None,
) -> Candidates:
    if pairs is not None:
        pairs = pairs[varies[pairs].all(axis=1)]
        if len(pairs):
            return Listed(pairs)
    else:
        anchors = varies if anchors is None else anchors & varies
        if anchors.any() and varies.sum() > 1:
            others = np.flatnonzero(varies & ~anchors)
            return Anchored(np.flatnonzero(anchors), others, len(study.rows))
    raise InputError(
        "There is no pair to test, since these features are constant or missing: "
        f"{listed(study.features[~varies])}. Give at least two that vary."
    )


def _table(
    study: Study,
    singles: Singles,
    best: Indices,
    scores: Floats,
    pvalues: Floats,
    selects: Selector,
) -> pd.DataFrame:
    """The listed pairs, best first, indexed by their places in ``best``."""
    spare = max(0, min(FIRST_ROUND, len(best)) - len(pvalues))
    pairs, scores = best[: len(pvalues) + spare], scores[: len(pvalues) + spare]
    table = pd.DataFrame(
        {
            "feature_a": study.features.take(pairs[:, 0]).to_flat_index(),
            "feature_b": study.features.take(pairs[:, 1]).to_flat_index(),
            "statistic": scores,
            "gain": scores - singles.statistics[pairs].max(axis=1),
            "stage": STAGES[singles.kept[pairs].sum(axis=1)],
            "pvalue": np.pad(pvalues, (0, spare), constant_values=1),
            "qvalue": np.pad(qvalues(pvalues, selects.n_tested), (0, spare), constant_values=1),
            "selected": np.pad(selects(pvalues), (0, spare)),
            "n_rows": _count_complete(study, pairs),
        }
    )
    return table.iloc[np.lexsort([table["pvalue"], ~table["selected"]])]


def _count_complete(study: Study, pairs: Indices) -> Indices:
    parts = np.array_split(pairs, -(-len(pairs) // FIRST_ROUND))
    sums = (study.dense(part[:, 0]) + study.dense(part[:, 1]) for part in parts)
    return np.concatenate([np.count_nonzero(~np.isnan(total), axis=0) for total in sums])


def _cells(study: Study, pair: Indices) -> MacTable | None:
    own = complete_rows(study, pair)
    if len(own.design.groups) < 2:
        return None
    features = own.block()
    return table_at(own, features, joint_search(features, own.design.labels[None, :])[1])


def _notes(study: Study, singles: Singles, n_untested: int, is_cut_short: bool) -> list[str]:
    notes = []
    if not singles.varies.all():
        notes.append(
            f"Pairs leave out {plural((~singles.varies).sum(), 'constant or empty feature')}: "
            f"{listed(study.features[~singles.varies])}."
        )
    if singles.has_gaps:
        notes.append(
            "Some values are missing. Each pair was tested on the rows that both of its features "
            "have, which n_rows counts."
        )
    if n_untested:
        notes.append(
            f"Not tested, as both features were selected alone: {plural(n_untested, 'pair')}."
        )
    if is_cut_short:
        notes.append("More pairs may deserve selection than were held in memory. Raise `keep=`.")
    return notes
