"""The R session that rpy2 embeds, and plain values on their way into and out of it."""

from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from ..inputs import InputError

NO_RPY2 = "This needs R and rpy2. Install R, then run: pip install 'rpy2>=3.6'"
NO_R = "rpy2 could not start R ({}). Install R, and put it on PATH or set R_HOME."


class MissingSoftwareError(InputError, ImportError):
    """R, rpy2 or an R package is not installed. The message says how to get it."""


def start_r(*packages: str) -> ModuleType:
    """rpy2's low-level interface, with R running and some packages at hand."""
    try:
        from rpy2 import rinterface

        rinterface.initr()
    except ModuleNotFoundError:
        raise MissingSoftwareError(NO_RPY2) from None
    except (ImportError, OSError, RuntimeError, ValueError) as error:
        raise MissingSoftwareError(NO_R.format(error)) from None
    for package in packages:
        if not rinterface.baseenv["requireNamespace"](package, quietly=True)[0]:
            raise MissingSoftwareError(
                f'This needs the R package {package}. In R, run: install.packages("{package}")'
            )
    return rinterface


def load_function(script: str, *packages: str) -> Any:
    """The R function that a script in this folder defines, once the packages it needs are there."""
    r = start_r(*packages)
    return r.evalr(Path(__file__).with_name(script).read_text(encoding="utf-8"), envir=r.baseenv)


def from_sexp(value: Any) -> Any:
    """An R value as reticulate would convert it, for the plain values that the R code sends."""
    r = start_r()
    if value is r.NULL or value.typeof == r.RTYPES.NILSXP:
        return None
    if isinstance(value, r.SexpClosure):
        return lambda *arguments: from_sexp(value(*map(to_sexp, arguments)))
    attributes = set(value.list_attrs())
    if isinstance(value, r.ListSexpVector):
        items = [from_sexp(item) for item in value]
        return dict(zip(value.names, items, strict=True)) if "names" in attributes else items
    if "dim" in attributes:
        return _array(value).astype(bool) if value.typeof == r.RTYPES.LGLSXP else _array(value)
    return value[0] if len(value) == 1 else list(value)


def _array(value: Any) -> Any:
    """A read-only view of R's memory, which lasts as long as the call that brought it."""
    shape = tuple(value.do_slot("dim"))
    view = np.asarray(value.memoryview()) if len(value) else np.empty(0)
    view = view.reshape(shape, order="F")
    view.flags.writeable = False
    return view


def to_sexp(value: Any) -> Any:
    """A plain Python value as reticulate would convert it."""
    r = start_r()
    if value is None:
        return r.NULL
    if isinstance(value, np.ndarray):
        return _r_array(r, value)
    if isinstance(value, dict):
        return r.baseenv["list"].rcall([(key, to_sexp(item)) for key, item in value.items()])
    if isinstance(value, list):
        is_text = value and all(isinstance(item, str) for item in value)
        return r.StrSexpVector(value) if is_text else r.ListSexpVector(list(map(to_sexp, value)))
    kinds = {bool: r.BoolSexpVector, int: r.IntSexpVector, float: r.FloatSexpVector}
    return kinds.get(type(value), r.StrSexpVector)([value])


def _r_array(r: ModuleType, values: Any) -> Any:
    kinds = {"b": r.BoolSexpVector, "i": r.IntSexpVector, "f": r.FloatSexpVector}
    flat = values.ravel(order="F").astype(float if values.dtype.kind == "f" else np.int32)
    vector = kinds[values.dtype.kind].from_memoryview(memoryview(flat))
    vector.do_slot_assign("dim", r.IntSexpVector(values.shape))
    return vector
