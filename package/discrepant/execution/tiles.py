"""Running one function over the tiles of a job."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from numpy.typing import NDArray

from .settings import worker_count

Shared = TypeVar("Shared")
Tile = TypeVar("Tile")
TileResult = dict[str, NDArray[Any]]


def map_tiles(
    work: Callable[[Shared, Tile], TileResult],
    shared: Shared,
    tiles: Sequence[Tile],
    *,
    label: str,
    executor: Any = None,
    checkpoint: Any = None,
) -> Iterator[TileResult]:
    """Yield ``work(shared, tile)`` for each tile, in order."""
    if len(tiles) == 1 or worker_count() == 1:
        yield from map(partial(work, shared), tiles)
        return
    with ThreadPoolExecutor(worker_count()) as threads:
        yield from threads.map(partial(work, shared), tiles)
