"""Kernels from formulas, and the high-dimensional expansion of their MMD², in SymPy.

The public names are listed in ``__init__.pyi``. SymPy is loaded when the first kernel is built.

- A `kernel` holds a `formula`, which `parser` reads and `domain` checks. Its values come from a
  `curve`: `vectorised` in floats, and `precise` where floats fail.
- `expansion` states the general formulas. `terms` evaluates them, and `derivation` fills them in
  for one kernel, with `simplification` and `printing`.
- `verification` reports on `smoothness`, `definiteness` and `agreement` with `enumeration`.
- All work on a user's formula runs inside `limits`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
