"""Kernels from formulas, and the high-dimensional expansion of their MMD², in SymPy.

The public names are listed in ``__init__.pyi``. SymPy is loaded when the first kernel is built.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
