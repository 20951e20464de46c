"""The container: a ZIP file with one JSON document and numbered .npy arrays."""

import json
import math
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from ssvmkit._utils.validation import require_memory

DOCUMENT = "ssvmkit.json"
# An empty array costs no bytes whatever its shape, yet a loop over its rows takes time.
MAX_EMPTY_SIDE = 2**24


def write_archive(path: Path, document: Any, arrays: Sequence[NDArray[Any]]) -> None:
    # A bare ZipInfo has a fixed date, so equal models give equal files.
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(zipfile.ZipInfo(DOCUMENT), json.dumps(document, allow_nan=False))
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as member:
                npy.write_array(member, array, version=(1, 0), allow_pickle=False)


def begins_like_archive(start: bytes) -> bool:
    """Whether these first bytes of a file are those that `write_archive` writes."""
    signature, name = start[:4], start[30 : 30 + len(DOCUMENT)]
    return b"PK\x03\x04".startswith(signature) and DOCUMENT.encode().startswith(name)


def is_portable(dtype: np.dtype[Any]) -> bool:
    """Whether the type holds no objects, and means the same on every machine."""
    return dtype.kind in "biufcUSMm" and dtype.char not in "gG" and dtype.itemsize > 0


class Archive:
    """Reads a ZIP file. Each member's checksum is verified as it is read."""

    def __init__(self, zipped: zipfile.ZipFile) -> None:
        self._zipped = zipped
        self._unread = set(zipped.namelist())
        size = sum(member.file_size for member in zipped.infolist())
        require_memory(size, "Loading this model", "use a machine with more")

    def document(self) -> Any:
        return json.loads(self._zipped.read(DOCUMENT))

    def array(self, number: Any) -> NDArray[Any]:
        if (name := f"{number}.npy") not in self._unread:
            raise ValueError(f"the array {name} is missing, or is used twice")
        self._unread.remove(name)
        with self._zipped.open(name) as member:
            # NumPy would allocate whatever the header asks for.
            npy.read_magic(member)
            shape, _, dtype = npy.read_array_header_1_0(member)
            n_bytes = self._zipped.getinfo(name).file_size - member.tell()
            if not is_portable(dtype) or math.prod(shape) * dtype.itemsize != n_bytes:
                raise ValueError(f"{name} has {n_bytes} bytes for shape {shape} and type {dtype}")
            if not n_bytes and math.prod(filter(None, shape)) > MAX_EMPTY_SIDE:
                raise ValueError(f"{name} is empty, yet has shape {shape}")
            member.seek(0)
            array = npy.read_array(member, allow_pickle=False)
        array = array.astype(dtype.newbyteorder("="), copy=False)
        if dtype.kind in "bU":
            unit, highest = (np.uint8, 1) if dtype.kind == "b" else (np.uint32, 0x10FFFF)
            if array.ravel().view(unit).max(initial=0) > highest:
                raise ValueError(f"{name} has bytes that are not values of type {dtype}")
        return array
