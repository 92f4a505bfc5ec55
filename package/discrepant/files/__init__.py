"""Tables as people save them, and results as files.

A table passes through `records` (its rows), `layout` (its header), `cells` (a `Grid` of numbers
and words), `columns` (which of them are measurements), `assembly` (samples by features) and
`reading` (the frame).
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
