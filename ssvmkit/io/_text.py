"""Text in and out, the same way for every format."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from xopen import xopen

from ssvmkit._files import FilePath, replacing


@contextmanager
def reading(path: FilePath) -> Iterator[IO[str]]:
    """Open UTF-8 text, compressed or not, with any line ends."""
    try:
        with xopen(path, "rt", encoding="utf-8-sig", threads=0) as stream:
            yield stream
    except UnicodeDecodeError as error:
        raise ValueError(f"{os.fspath(path)} is not UTF-8 text: {error}") from error
    except (EOFError, zlib.error) as error:
        raise ValueError(f"{os.fspath(path)} is cut off or damaged: {error}") from error


@contextmanager
def writing(path: FilePath) -> Iterator[IO[str]]:
    """Write UTF-8 text, compressed if the name asks for it. A failure keeps the old file."""
    with replacing(path) as draft, xopen(draft, "wt", newline="\n", threads=0) as stream:
        yield stream
