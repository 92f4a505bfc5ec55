"""Two-sample tests, feature screening and power for data with many features.

The public names are listed in ``__init__.pyi``. Each is imported on first use, so that
``import discrepant`` loads none of SymPy, numba, SciPy, matplotlib or rpy2.
"""

import lazy_loader

from .version import VERSION

__version__ = VERSION

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
