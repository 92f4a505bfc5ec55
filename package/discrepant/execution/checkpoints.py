"""A journal of finished tiles, which a screen replays to continue where it stopped.

A screen asks for the same tiles in the same order whenever its data, settings and seed are the
same. So one file, read from the start, serves all of its stages. The layout is described in
``docs/large-data.md``.
"""

import io
import json
import os
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from .. import __version__
from ..inputs import InputError, seed_from
from .fingerprints import fingerprint

TileResult = dict[str, NDArray[Any]]

SIGNATURE = b"\x89discrepant checkpoint\n"
FORMAT = 1
FRAME = struct.Struct("<QI")  # A record's length and CRC-32.
KEY_BYTES = 32
START_AFRESH = "Give `checkpoint=` another path, or delete the file to start afresh."


@dataclass
class Checkpoint:
    """A run's place in its journal. `resume` makes one, and `map_tiles` moves it on."""

    path: Path
    run: str
    offset: int

    def load(self, tile: Any) -> TileResult | None:
        """The next saved result, which must be this tile's; None where the sound records end."""
        with _opened(self.path, "rb") as file:
            record = _read_record(file, self.offset)
        if record is None:
            return None
        if record[:KEY_BYTES] != self._key(tile):
            raise InputError(f"The checkpoint {self.path} is of another job. {START_AFRESH}")
        self.offset += FRAME.size + len(record)
        return _decode(record[KEY_BYTES:])

    def save(self, tile: Any, result: TileResult) -> None:
        """Write a result after the last sound record.

        Two copies of one run write the same bytes to the same places, so they need no lock.
        """
        record = self._key(tile) + _encode(result)
        with _opened(self.path, "r+b") as file:
            file.seek(self.offset)
            file.write(FRAME.pack(len(record), zlib.crc32(record)) + record)
        self.offset += FRAME.size + len(record)

    def _key(self, tile: Any) -> bytes:
        return bytes.fromhex(fingerprint((self.run, tile)))


def resume(path: Any, rng: Any, data: Any, /, **settings: Any) -> tuple[int, Checkpoint | None]:
    """Settle a screen's seed, and open or begin its checkpoint if ``path`` is not None.

    With ``rng=None`` the seed is the one that the checkpoint began with. ``data`` and
    ``settings`` must hold everything else that the results depend on.
    """
    seed = seed_from(rng)
    if path is None:
        return seed, None
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"`checkpoint=` must be the path of a file, not {path!r}.")
    path = Path(path).expanduser().absolute()
    saved, offset = _read_header(path)
    header: dict[str, Any] = {
        "format": FORMAT,
        "version": __version__,
        "data": fingerprint(data),
        "settings": {name: fingerprint(value) for name, value in settings.items()},
        "seed": saved["seed"] if saved and rng is None else seed,
    }
    text = json.dumps(header, sort_keys=True)
    # A run that stopped before its first tile, say on a bad argument, has nothing to protect.
    if saved is None or (saved != header and path.stat().st_size == offset):
        with _opened(path, "wb") as file:
            offset = file.write(SIGNATURE + text.encode() + b"\n")
    elif saved != header:
        raise InputError(f"The checkpoint {path} {_difference(saved, header)}. {START_AFRESH}")
    return header["seed"], Checkpoint(path, text, offset)


def _difference(saved: dict[str, Any], header: dict[str, Any]) -> str:
    if saved["version"] != header["version"]:
        return f"was written by discrepant {saved['version']}, and this is {header['version']}"
    if saved["data"] != header["data"]:
        return "is for other data, groups, strata, clusters or covariates"
    old, new = saved["settings"], header["settings"]
    if old.keys() != new.keys() or old.get("screen") != new.get("screen"):
        return "is for another kind of screen"
    if changed := [f"`{name}=`" for name in new if old[name] != new[name]]:
        return f"is for another setting of {' and '.join(changed)}"
    return f"is for another seed, and continues only with `rng={saved['seed']}`"


def _read_header(path: Path) -> tuple[dict[str, Any] | None, int]:
    """The header and where it ends; None if there is no file, or it ends within its header."""
    if not os.path.exists(path):
        return None, 0
    if not path.is_file():
        raise InputError(f"{path} is not a file. Give `checkpoint=` the path of a new file.")
    with _opened(path, "rb") as file:
        if not SIGNATURE.startswith(file.read(len(SIGNATURE))):
            raise InputError(
                f"{path} is not a checkpoint, and is left as it is. "
                "Give `checkpoint=` the path of a new file."
            )
        line = file.readline()
    if not line.endswith(b"\n"):
        return None, 0
    try:
        header = json.loads(line)
    except ValueError:
        header = None
    match header:
        case {"format": int(number)} if number != FORMAT:
            problem = f"has format {number}, and this version reads format {FORMAT}"
        case {"version": str(), "data": str(), "settings": dict(), "seed": int()}:
            return header, len(SIGNATURE) + len(line)
        case _:
            problem = "has a damaged header"
    raise InputError(f"The checkpoint {path} {problem}. {START_AFRESH}")


def _read_record(file: BinaryIO, offset: int) -> bytes | None:
    room = file.seek(0, os.SEEK_END) - offset - FRAME.size
    if room <= 0:
        return None
    file.seek(offset)
    length, checksum = FRAME.unpack(file.read(FRAME.size))
    if not KEY_BYTES < length <= room:
        return None
    record = file.read(length)
    return record if zlib.crc32(record) == checksum else None


def _encode(result: TileResult) -> bytes:
    stream = io.BytesIO()
    for array in (np.array(list(result), dtype=str), *result.values()):
        np.save(stream, array, allow_pickle=False)
    return stream.getvalue()


def _decode(payload: bytes) -> TileResult:
    stream = io.BytesIO(payload)
    names = np.load(stream, allow_pickle=False).tolist()
    return {name: np.load(stream, allow_pickle=False) for name in names}


@contextmanager
def _opened(path: Path, mode: str) -> Iterator[Any]:
    try:
        with path.open(mode) as file:
            yield file
    except OSError as error:
        raise InputError(
            f"Cannot {'read' if mode == 'rb' else 'write'} the checkpoint {path}: "
            f"{error.strerror}. Mend that and run again; tiles already saved are kept."
        ) from error
