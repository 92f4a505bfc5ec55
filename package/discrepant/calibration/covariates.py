"""Allowing for continuous covariates, by permuting residuals among comparable rows.

Residuals remove a covariate's linear effect on the means and nothing else. A curve, a change of
spread, or tied values (whose residuals just repeat the covariate) would still tell groups of
different ages apart. So labels also move only among rows that are about equally likely, given
their covariates, to be in each group.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..inputs import Design, Floats, InputError, Study
from .relabelling import count_labelings

UNITS_PER_RUN = 8
NOTE = (
    "The p-values are approximate: residuals from the covariates were permuted among rows with "
    "similar covariates. Statistics describe those residuals."
)


def adjust_for_covariates(study: Study) -> Study:
    """Replace features by their residuals and refine the strata; without covariates, do nothing."""
    design = study.design
    if design.covariates is None:
        return study
    basis = _orthonormal(_standardised(design.covariates))
    if basis.shape[1] > len(basis) / 4:
        raise InputError(
            f"{basis.shape[1]} covariates are too many for {len(basis)} rows. "
            "Keep at most one for every four rows."
        )
    refined = replace(design, strata=_comparable_runs(design, basis), covariates=None, given=design)
    if count_labelings(refined) == 1:
        raise InputError(
            "The groups do not overlap in `covariates=`, so the two cannot be told apart. "
            "Leave out the covariate that separates them."
        )
    return replace(study, design=refined, adjust=partial(residuals, basis)).noting(NOTE)


def _standardised(covariates: Floats) -> Floats:
    varying = covariates[:, np.ptp(covariates, axis=0) > 0]
    return (varying - varying.mean(axis=0)) / varying.std(axis=0)


def _orthonormal(columns: Floats) -> Floats:
    vectors, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return vectors[:, lengths > 1e-9 * lengths.max(initial=0.0)]


def residuals(basis: Floats, values: Floats) -> Floats:
    """Take the fit on the basis out of each column. Means and gaps stay as they are."""
    observed = ~np.isnan(values)
    counts = np.maximum(observed.sum(axis=0), 1)
    centred = np.where(observed, values - np.nansum(values, axis=0) / counts, 0.0)
    slopes = basis.T @ centred
    for column in np.flatnonzero(~observed.all(axis=0) & observed.any(axis=0)):
        rows = observed[:, column]
        own = basis[rows] - basis[rows].mean(axis=0)
        slopes[:, column] = np.linalg.lstsq(own, centred[rows, column])[0]
    # Rounding must not give a constant column a trend.
    slopes[:, np.fmax.reduce(values, axis=0) == np.fmin.reduce(values, axis=0)] = 0.0
    # Unlike BLAS, einsum rounds every row alike, so rows that were tied stay tied.
    return values - np.einsum("ik,kj->ij", basis, slopes)


def _comparable_runs(design: Design, basis: Floats) -> NDArray[np.intp]:
    """Cut each stratum into short runs along the covariates that best separate the groups."""
    units, strata = design.units, design.unit_strata
    scores = _group_scores(design, basis)
    if design.clusters is not None:
        totals = np.zeros((len(units), scores.shape[1]))
        np.add.at(totals, design.clusters, scores)
        scores = totals / np.bincount(design.clusters)[:, None]
    runs = np.empty(len(units), dtype=np.intp)
    pending = np.split(np.argsort(strata, kind="stable"), np.cumsum(np.bincount(strata))[:-1])
    finished = 0
    while pending:
        members = pending.pop()
        lower = _lower_half(scores[members])
        if lower is None:
            runs[members] = finished
            finished += 1
        else:
            pending += [members[lower], members[~lower]]
    return runs if design.clusters is None else runs[design.clusters]


def _group_scores(design: Design, basis: Floats) -> Floats:
    """Each row's fitted excess chance of being in each group, by linear regression."""
    membership = design.labels[:, None] == np.arange(len(design.groups))
    return np.einsum("ik,kg->ig", basis, basis.T @ membership)


def _lower_half(scores: Floats) -> NDArray[np.bool_] | None:
    """Split near the median of the most varied score, never between ties; None for a run."""
    if len(scores) <= UNITS_PER_RUN:
        return None
    score = scores[:, scores.var(axis=0).argmax()].round(10)
    values, counts = np.unique(score, return_counts=True)
    if len(values) == 1:
        return None
    return score <= values[np.abs(np.cumsum(counts)[:-1] - len(score) / 2).argmin()]
