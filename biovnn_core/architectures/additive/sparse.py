"""The few causes of each target, and their weights, as tables with a row for each entry."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, pad

# The slot of whatever is too doubtful to be named. It still counts in a prediction, by its probability.
WEAK = -1


class Causes(NamedTuple):
    """The candidates for each target's slots, with each one's probability. A slot's probability is their sum."""

    target: Tensor
    slot: Tensor
    candidate: Tensor
    probability: Tensor


class Weights(NamedTuple):
    """Each weight's target and slot, the candidate that it belongs to, and the column that it multiplies."""

    target: Tensor
    slot: Tensor
    candidate: Tensor
    column: Tensor
    value: Tensor

    def apply(self, columns: Tensor, targets: int) -> Tensor:
        """The weighted sums of lines × columns, as lines × targets."""
        order = self.target.argsort(stable=True)
        starts = torch.searchsorted(
            self.target[order], torch.arange(targets, dtype=self.target.dtype, device=order.device)
        )
        used, column = self.column[order].unique(return_inverse=True)
        rows = columns.index_select(1, pad(used, (0, 1))).T.contiguous().float()  # Never empty.
        return embedding_bag(column, rows, starts.long(), mode="sum", per_sample_weights=self.value[order]).T

    def apply_centred(self, columns: Tensor, targets: int) -> Tensor:
        """The same, less each target's mean."""
        sums = self.apply(columns, targets)
        return sums.sub_(sums.mean(0))


def join[Table: (Causes, Weights)](tables: list[Table]) -> Table:
    """Tables of one kind, end to end."""
    return type(tables[0])(*map(torch.cat, zip(*tables, strict=True)))


def where[Table: (Causes, Weights)](table: Table, kept: Tensor) -> Table:
    """Some of a table's entries."""
    return type(table)(*(field[kept] for field in table))
