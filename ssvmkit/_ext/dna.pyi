from collections.abc import Iterable
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

MAX_LENGTH: int

class Sequences:
    texts: list[str]
    lengths: NDArray[np.int64]
    def __init__(self, texts: Iterable[Any]) -> None: ...
    def __len__(self) -> int: ...
    def __getitem__(self, i: int) -> str: ...
    def encoded(self) -> tuple[NDArray[np.uint8], NDArray[np.int64]]: ...
    def refuse(self, i: int) -> NoReturn: ...

def count_words(
    sequences: Sequences, classes: NDArray[np.int32], k: int, weights: NDArray[np.float64]
) -> NDArray[np.float64]: ...
