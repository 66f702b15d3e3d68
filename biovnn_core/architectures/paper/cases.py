"""The distinct computations behind the predictions for many targets.

A pathway's output depends on the target only through the deletion and the genes that the mask lets through
below it. Under most targets it sees nothing, or the same few variable genes. Each distinct set of inputs is
a *case*, and is computed once for all the targets that share it.

A case leaves its *terms* in a table: its share of the sum of each unit that reads it. The table has a column
for each line and starts with a row of zeros. A parent's case then only has to add up rows.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from biovnn_core.architectures.paper.blocks import Layout


class Cases(NamedTuple):
    """One block's cases.

    Attributes
    ----------
    pathways
        Each case's pathway, counted within the block.
    terms, starts
        What to add up, and where each sum starts in that list. Leaves have a sum for each case, of the
        block's sources. Parents have one for each case and unit, of rows of the table.
    rows
        The rows of the table that the cases write.
    """

    pathways: Tensor
    terms: Tensor
    starts: Tensor
    rows: slice


def find_cases(layout: Layout, mask: Tensor, first_target: int) -> tuple[list[Cases], Tensor]:
    """Every block's cases, and the row of each target's logit, given the masks of consecutive targets."""
    device, targets = mask.device, len(mask)
    visible = mask.new_zeros(layout.first_slot, targets)
    visible[1 : layout.first_deletion] = mask.T[layout.features]
    visible[layout.first_deletion + first_target :].diagonal().fill_(True)
    # Where each pathway's terms start under each target. Padding reads the extra row, and so zeros.
    first_row = torch.zeros(len(layout.head_pathway) + 1, targets, dtype=torch.int64, device=device)

    generator = torch.Generator().manual_seed(0)
    cases, row = [], 1
    for block in layout.blocks:
        count, _, fan_out = block.outward.shape
        if block.is_leaf:
            inputs = visible.index_select(0, block.sources).view(count, -1, targets)
        else:
            inputs = first_row[block.children]
        # Sorting one number is far quicker than sorting rows. Random 63-bit keys make a clash negligible.
        keys = torch.empty(count, 1 + inputs.shape[1], 1, dtype=torch.int64).random_(generator=generator)
        keys = keys.to(device)
        distinct, case = ((inputs * keys[:, 1:]).sum(1) + keys[:, 0]).unique(return_inverse=True)
        example = torch.empty_like(distinct).put_(case, torch.arange(case.numel(), device=device))
        pathways = example // targets
        seen = inputs[pathways, :, example % targets]
        if block.is_leaf:
            owner, source = seen.nonzero(as_tuple=True)
            terms, sizes = pathways[owner] * seen.shape[1] + source, seen.sum(1)
            starts = sizes.cumsum(0) - sizes
        else:
            terms = block.reader_places.index_select(0, pathways).add_(seen[:, None]).flatten()
            starts = torch.arange(0, len(terms), seen.shape[1], device=device)
        first_row[block.heads] = row + case * fan_out
        cases.append(Cases(pathways, terms, starts, slice(row, row := row + len(pathways) * fan_out)))
    return cases, first_row[-2]
