"""Tables as people save them, and results as files.

A table passes through `records` (a file's rows), `layout` (its header), `grid` (its cells as
numbers and words), `columns` (which of them are measurements) and `reading` (the study).
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
