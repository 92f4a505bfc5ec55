"""The R package's functions, inside the R session of rpy2."""

import atexit
from functools import cache
from pathlib import Path
from typing import Any

from .calls import answer
from .session import MissingSoftwareError, from_sexp, load_function, start_r, to_sexp

HERE = Path(__file__).parent
SOURCE = "rsource"
INTERRUPTED = {"error": {"class": "discrepant_interrupt", "message": "Interrupted."}}


def expose() -> list[str]:
    """Attach the R package's functions to the R session that rpy2 runs.

    They are the package's own R code, so they give the same results, but they call this Python
    directly. Neither the R package nor reticulate has to be installed.

    Returns
    -------
    list of str
        The names that R can now call.

    Raises
    ------
    ImportError
        If R, rpy2 or R's generics package is missing. The message says what to install.

    Examples
    --------
    ::

        from rpy2.robjects import r

        dc.rbridge.expose()
        r("print(energy_test(Species ~ ., iris))")
    """
    attach_source = load_function("attach_source.R", "generics")
    if not (HERE / SOURCE / "R").is_dir():
        raise MissingSoftwareError(
            "discrepant was installed without its R code, from a checkout that did not keep "
            "symbolic links. Clone with `git -c core.symlinks=true`, and install again."
        )
    return sorted(attach_source(str(HERE), SOURCE, _transport()))


@cache  # R's handle on the function is good only while Python keeps it.
def _transport() -> Any:
    def transport(request: Any) -> Any:
        try:
            return to_sexp(answer(from_sexp(request)))
        except KeyboardInterrupt:
            return to_sexp(INTERRUPTED)

    handle = start_r().rternalize(transport)
    # Let go before Python takes rpy2 apart, or rpy2 prints a traceback on the way out.
    atexit.register(_transport.cache_clear)
    return handle
