"""One module an area, each with a ``TITLE`` and ``rows()``."""
