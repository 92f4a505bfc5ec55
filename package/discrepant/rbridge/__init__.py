"""Between Python and R, in both directions.

`expose` and `crosscheck_energy` run R inside Python, through rpy2. The R package runs Python
inside R, through reticulate, and enters at `calls.answer`, which needs no rpy2.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
