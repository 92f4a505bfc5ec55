"""Refusing a job that cannot fit, before it starts."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..inputs import InputError

ALWAYS_FITS = 2**28

MEMBERSHIPS = Path("/proc/self/cgroup")
CGROUPS = Path("/sys/fs/cgroup")

# By controller, which version 2 of Linux's control groups leaves unnamed: the files of the limit
# and of the use, and the prefix in memory.stat of the counts that include the groups below.
ACCOUNTS = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


def require_memory(n_bytes: float, job: str, way_out: str) -> None:
    """Raise if the job needs more memory than is free, on the machine or under a cgroup's limit."""
    if n_bytes < ALWAYS_FITS:
        return
    import psutil

    on_machine = psutil.virtual_memory().available
    free = min([on_machine, *_room_in_cgroups()])
    if n_bytes > free:
        where = " under this container's or batch job's limit" * (free < on_machine)
        raise InputError(
            f"{job} needs {n_bytes / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is "
            f"free{where}. {way_out}"
        )


def _room_in_cgroups() -> Iterator[int]:
    """The bytes left in this process's group and in each above it, where Slurm sets its limit."""
    for line in MEMBERSHIPS.read_text().splitlines() if MEMBERSHIPS.exists() else ():
        _, controller, path = line.split(":", 2)
        group = Path(path.lstrip("/"))
        for folder in (group, *group.parents) if controller in ACCOUNTS else ():
            # A container sees only some of the folders, and "max" stands for no limit.
            with suppress(OSError, ValueError):
                yield _room(CGROUPS / controller / folder, *ACCOUNTS[controller])


def _room(folder: Path, limit: str, use: str, prefix: str) -> int:
    """The limit less the use, not counting cached files, which the kernel gives up on demand."""
    unused = int((folder / limit).read_text()) - int((folder / use).read_text())
    counts = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
    cached = sum(int(counts.get(f"{prefix}{age}_file", 0)) for age in ("active", "inactive"))
    return max(0, unused + cached)
