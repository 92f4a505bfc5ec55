"""Many cells of text as places in one string of bytes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..inputs import Flags, Floats, Indices


@dataclass(frozen=True)
class Cells:
    """Cells that are neither copied out of their text nor made into Python objects.

    ``bounds`` has a row for each cell: its start and its end in ``text``, in rising order. Read
    flat, these are the offsets of an Arrow array in which cells and what parts them take turns.

    >>> cells = Cells(b"a, 1.5,2", np.array([[0, 1], [2, 6], [7, 8]])).without_padding()
    >>> cells[:2].to_arrow().to_pylist(), cells.cast(np.array([False, True, True]))[1:]
    (['a', '1.5'], array([1.5, 2. ]))
    """

    text: bytes
    bounds: NDArray[np.int64]

    @classmethod
    def of(cls, strings: pa.Array) -> "Cells":
        """The cells of an Arrow array of large strings."""
        _, offsets, text = strings.buffers()
        ends = np.frombuffer(offsets, np.int64, len(strings) + 1, 8 * strings.offset)
        return cls(bytes(text or b""), np.column_stack([ends[:-1], ends[1:]]))

    def __len__(self) -> int:
        return len(self.bounds)

    def __getitem__(self, chosen: slice | Indices) -> "Cells":
        """Some of the cells, by rising positions."""
        bounds = self.bounds[chosen] if isinstance(chosen, slice) else self.bounds.take(chosen, 0)
        return Cells(self.text, bounds)

    def first_bytes(self) -> NDArray[np.uint8]:
        """Each cell's first byte, or 0 if it is empty."""
        return self._bytes_at(self.bounds[:, 0])

    def last_bytes(self) -> NDArray[np.uint8]:
        """Each cell's last byte, or 0 if it is empty."""
        return self._bytes_at(self.bounds[:, 1] - 1)

    def without_padding(self) -> "Cells":
        """The cells without the spaces before and after them."""
        if b" " not in self.text:
            return self
        cells = Cells(self.text, self.bounds.copy())
        for side, step, edge in (0, 1, Cells.first_bytes), (1, -1, Cells.last_bytes):
            padded = np.flatnonzero(edge(cells) == ord(" "))
            while len(padded):
                cells.bounds[:, side][padded] += step
                padded = padded[edge(cells[padded]) == ord(" ")]
        return cells

    def to_arrow(self) -> pa.Array:
        """A copy of the cells as an Arrow array."""
        return self._in_turns(None).take(np.arange(0, 2 * len(self), 2))

    def cast(self, chosen: Flags) -> Floats:
        """The chosen cells as numbers, or `ArrowInvalid`. The other entries are arbitrary."""
        # As two bytes, each flag is followed by a zero, which hides what follows its cell.
        shown = np.packbits(chosen.astype("<u2").view(np.uint8), bitorder="little")
        numbers = self._in_turns(pa.py_buffer(shown)).cast(pa.float64())
        return np.frombuffer(numbers.buffers()[1], np.float64, len(numbers))[::2].copy()

    def _bytes_at(self, places: NDArray[np.int64]) -> NDArray[np.uint8]:
        found = np.frombuffer(self.text or b"\0", np.uint8).take(places, mode="clip")
        return found * (self.bounds[:, 1] > self.bounds[:, 0])

    def _in_turns(self, shown: Any) -> pa.Array:
        if not len(self):
            return pa.array([], pa.large_string())
        buffers = [shown, pa.py_buffer(self.bounds.ravel()), pa.py_buffer(self.text)]
        return pa.Array.from_buffers(pa.large_string(), 2 * len(self) - 1, buffers)
