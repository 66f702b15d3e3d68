"""Memory that is used again. The system takes as long to hand out a large table as we do to fill it."""

from torch import Tensor


class Scratch:
    """Room for one table at a time, on one thread."""

    def __init__(self) -> None:
        self._memory: Tensor | None = None

    def table(self, rows: int, columns: int, *, like: Tensor) -> Tensor:
        """An unset table, which holds until the next is asked for."""
        if self._memory is None or len(self._memory) < rows * columns:
            self._memory = like.new_empty(rows * columns)
        return self._memory[: rows * columns].view(rows, columns)
