from typing import Any

class Matrix:
    def __init__(self, matrix: Any) -> None: ...
