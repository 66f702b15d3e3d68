"""Memory that is used again. The system takes as long to hand out a large table as we do to fill it."""

import numpy as np
import torch
from torch import Tensor


class Scratch:
    """Room for one table at a time, on one thread."""

    def __init__(self) -> None:
        self._memory: Tensor | None = None

    def table(self, rows: int, columns: int, *, like: Tensor) -> Tensor:
        """An unset table, which holds until the next is asked for."""
        if self._memory is None or len(self._memory) < rows * columns:
            self._memory = _vector(rows * columns, like)
        return self._memory[: rows * columns].view(rows, columns)


def _vector(size: int, like: Tensor) -> Tensor:
    if like.device.type != "cpu":
        return like.new_empty(size)
    # NumPy asks Linux for huge pages, which are several times quicker to touch for the first time. Torch aligns to 64.
    memory = torch.from_numpy(np.empty(size * like.itemsize + 64, np.uint8))
    return memory[-memory.data_ptr() % 64 :][: size * like.itemsize].view(like.dtype)
