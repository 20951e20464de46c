"""Text in and out, the same way for every format."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from xopen import xopen

from ssvmkit._utils.files import FilePath, replacing


@contextmanager
def reading(path: FilePath, encoding: str = "utf-8-sig") -> Iterator[IO[str]]:
    """Open UTF-8 text, compressed or not, with any line ends."""
    try:
        with xopen(path, "rt", encoding=encoding, threads=0) as stream:
            yield stream
    except UnicodeDecodeError as error:
        raise ValueError(f"{os.fspath(path)} is not UTF-8 text: {error}") from error
    except Exception as error:
        if not _is_damage(error):
            raise
        raise ValueError(f"{os.fspath(path)} is cut off or damaged: {error}") from error


def _is_damage(error: Exception) -> bool:
    """Whether a decompressor raised this. xopen picks among several, each with its own class."""
    if isinstance(error, EOFError | OSError):
        return getattr(error, "errno", None) is None  # only the system's errors have a number
    return type(error).__name__ in ("error", "IsalError", "LZMAError", "ZstdError")


@contextmanager
def writing(path: FilePath) -> Iterator[IO[str]]:
    """Write UTF-8 text, compressed if the name asks for it. A failure keeps the old file."""
    with replacing(path) as draft, xopen(draft, "wt", newline="\n", threads=0) as stream:
        yield stream
