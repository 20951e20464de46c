"""FASTA files."""

import itertools
import os
import string
from typing import IO

from Bio.SeqIO.FastaIO import SimpleFastaParser

from ssvmkit._utils.files import FilePath
from ssvmkit.io._text import reading

_SEQUENCE_CHARACTERS = (string.ascii_letters + "-.*").encode()
_CHECKED_AT_ONCE = 256


def read_fasta(path: FilePath, *, descriptions: bool = False) -> tuple[list[str], list[str]]:
    """Read a FASTA file, compressed or not.

    Args:
        path: The file. Blank lines may stand anywhere, and comments (`;` or `#`) at the top.
        descriptions: Whether a name is its whole header line, and not only the first word.

    Returns:
        The names and the sequences, in file order. Repeated names, empty sequences and letter
        case are kept.

    Raises:
        ValueError: If the file has no record, or a sequence holds anything but letters, gaps
            (`-`, `.`) and `*`. The message names the line.
    """
    names, sequences = [], []
    with reading(path) as stream:
        header = _first_header(stream, path)
        for title, sequence in SimpleFastaParser(itertools.chain([header], stream)):
            names.append(title.strip() if descriptions or not title else title.split(None, 1)[0])
            sequences.append(sequence)
    for start in range(0, len(sequences), _CHECKED_AT_ONCE):
        if _strays("".join(sequences[start : start + _CHECKED_AT_ONCE])):
            _refuse_stray_line(path)
    return names, sequences


def _first_header(stream: IO[str], path: FilePath) -> str:
    """Read up to the first header, since Biopython would drop a headless sequence silently."""
    for number, line in enumerate(stream, start=1):
        if line.startswith(">"):
            return line
        if line.strip() and not line.startswith((";", "#")):
            hint = " (is this FASTQ?)" if line.startswith("@") else ""
            raise ValueError(
                f"{os.fspath(path)}, line {number}: expected a FASTA header, which starts "
                f"with '>', got {line.rstrip()[:40]!r}{hint}"
            )
    raise ValueError(f"{os.fspath(path)} has no FASTA records: no line starts with '>'")


def _strays(text: str) -> str:
    return text.encode().translate(None, _SEQUENCE_CHARACTERS).decode()


def _refuse_stray_line(path: FilePath) -> None:
    with reading(path) as stream:
        numbered = enumerate(stream, start=1)
        for number, line in itertools.dropwhile(lambda pair: pair[1][0] != ">", numbered):
            if line[0] != ">" and (strays := _strays(line.rstrip().replace(" ", ""))):
                hint = " (a header must start its line)" if strays[0] == ">" else ""
                raise ValueError(
                    f"{os.fspath(path)}, line {number}: expected the letters of a sequence, "
                    f"got {strays[0]!r} in {line.rstrip()[:40]!r}{hint}"
                )
