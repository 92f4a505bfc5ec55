"""Running long jobs: threads and clusters, progress, checkpoints and memory."""

from .memory import require_memory
from .progress import progress
from .settings import options, worker_count
from .tiles import TileResult, map_tiles

__all__ = ["TileResult", "map_tiles", "options", "progress", "require_memory", "worker_count"]
