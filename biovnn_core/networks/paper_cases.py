"""The distinct computations behind the predictions for many targets.

A pathway's output depends on the target only through the genes that the mask lets through below it and the
deletion. Under most targets it sees nothing, or the same few variable genes. Each distinct set of inputs is
a *case*, and is computed once for all targets that share it.

Cases write to one table with a column for each line. Its rows are zeros, the linked features, ones for
a deletion, and then each case's units.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from biovnn_core.networks.paper_blocks import Layout


class Cases(NamedTuple):
    """One block's cases.

    Attributes
    ----------
    pathways
        Each case's pathway, counted within the block.
    sources
        The rows of the table that they read, cases × inputs.
    rows
        The rows that they write.
    """

    pathways: Tensor
    sources: Tensor
    rows: slice


def find_cases(layout: Layout, mask: Tensor, first_target: int) -> tuple[list[Cases], Tensor]:
    """Every block's cases, and the root's case for each target, given the masks of consecutive targets."""
    device, targets = mask.device, len(mask)
    # For each of the layout's rows of values and each target, the row of the table that holds it.
    place = torch.zeros(layout.first_slot + layout.slot_count, targets, dtype=torch.int64, device=device)
    own_rows = torch.arange(1, layout.first_deletion, device=device)
    place[1 : layout.first_deletion] = mask.T[layout.features] * own_rows[:, None]
    place[layout.first_deletion + first_target :].diagonal().fill_(layout.first_deletion)

    generator = torch.Generator().manual_seed(0)
    cases, row = [], layout.first_deletion + 1
    for block in layout.blocks:
        count, width, fan_in = block.inward.shape
        sources = place.index_select(0, block.sources).view(count, fan_in, targets)
        # Sorting one number is far quicker than sorting rows. Random 64-bit keys make a clash negligible.
        keys = torch.empty(count, fan_in + 1, 1, dtype=torch.int64).random_(generator=generator).to(device)
        distinct, case = ((sources * keys[:, 1:]).sum(1) + keys[:, 0]).unique(return_inverse=True)
        example = torch.empty_like(distinct).put_(case, torch.arange(case.numel(), device=device))
        pathways, stop = example // targets, row + len(example) * width
        cases.append(Cases(pathways, sources[pathways, :, example % targets], slice(row, stop)))
        torch.add(
            case[:, None] * width,
            torch.arange(row, row + width, device=device)[:, None],
            out=place[layout.first_slot :][block.slots].view(count, width, targets),
        )
        row = stop
    return cases, case[0]
