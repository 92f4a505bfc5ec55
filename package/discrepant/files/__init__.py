"""Tables as people save them, and results as files.

`loading` makes a `Grid` of numbers and words from a file: `records` finds its rows, `layout` its
header, and `numbers` the values of its `cells`. Then `columns` says which are measurements,
`assembly` arranges them as samples by features, and `reading` returns the frame.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
