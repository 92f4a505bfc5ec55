"""Sparing quick jobs the cost of fresh memory."""

import numpy as np

LARGEST_REUSED = 2**24


def reuse_freed_memory() -> None:
    """Have the C allocator keep freed arrays of a few megabytes for the next call.

    glibc returns free memory to the system once it exceeds twice the largest block ever freed
    (see mallopt(3)), and faulting it back in is a third of a test on 400 rows. Freeing one larger
    block, never touched, raises that mark as any large array would. Elsewhere it does nothing.
    """
    np.empty(LARGEST_REUSED, dtype=np.uint8)
