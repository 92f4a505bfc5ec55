"""Real data to try things on. ``README.md`` in this folder gives its source and licence."""

from importlib.resources import files

import pandas as pd

__all__ = ["load_parkinson_speech"]


def load_parkinson_speech() -> pd.DataFrame:
    """Load 750 measurements of the voices of 188 Parkinson's patients and 64 controls.

    Returns
    -------
    DataFrame
        A row per person. ``class`` is "PD" or "control", and ``gender`` is 1 for men and 0 for
        women. The other columns describe a sustained vowel, averaged over three recordings.

    Notes
    -----
    Men are 57% of the patients but 36% of the controls, and sex changes a voice: pass
    ``strata="gender"``. The columns' spreads span 30 orders of magnitude: pass ``scale=True``
    to the kernel tests.

    References
    ----------
    Sakar et al. (2019). A comparative analysis of speech signal processing algorithms for
    Parkinson's disease classification and the use of the tunable Q-factor wavelet transform.
    Applied Soft Computing 74, 255–263.

    Examples
    --------
    >>> load_parkinson_speech().shape
    (252, 752)
    """
    with files(__name__).joinpath("parkinson_speech.csv.gz").open("rb") as file:
        # The copy joins the columns into one block, which pandas handles much faster.
        return pd.read_csv(file, compression="gzip").copy()
