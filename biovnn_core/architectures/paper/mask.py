"""Which genes' expression the paper's network may see while one gene is knocked out."""

import numpy as np
import torch
from torch import Tensor

from biovnn_core.architectures.base import Blueprint
from biovnn_core.architectures.paper.wiring import Wiring
from biovnn_core.common.settings import PaperRule

GENE_LIMIT = 100


def expression_mask(blueprint: Blueprint, wiring: Wiring, expression: Tensor, rule: PaperRule) -> Tensor:
    """Choose the features for each target: itself, then genes of its pathways, smallest pathway first.

    The limit of 100 genes holds for each pathway under the ``code`` rule and for all together under the
    ``text`` rule. Where it bites, the genes with the highest median absolute deviation are taken.

    Returns
    -------
    Tensor
        Booleans, targets × features, on the CPU.
    """
    values = expression.cpu()
    spread = _median((values - _median(values)).abs()).nan_to_num(-1.0).numpy()
    mask = np.zeros((len(blueprint.targets), len(blueprint.features)), bool)
    position = {gene: index for index, gene in enumerate(blueprint.genes)}
    for target, gene in enumerate(blueprint.targets):
        if gene in position:
            mask[target, position[gene]] = True

    # The root is left out: it joins the pathways and is not one itself.
    hierarchy = blueprint.hierarchy
    for name in sorted(hierarchy.ids[:-1], key=lambda name: (len(hierarchy.genes[name]), name)):
        pathway = hierarchy.position[name]
        features, targets = wiring.features[pathway], wiring.targets[pathway]
        cells = np.ix_(targets, features[np.argsort(-spread[features], kind="stable")])
        room = GENE_LIMIT if rule == "code" else GENE_LIMIT - mask[targets].sum(1, keepdims=True)
        mask[cells] |= (~mask[cells]).cumsum(1) <= room
    return torch.from_numpy(mask)


def _median(values: Tensor) -> Tensor:
    # torch takes the lower of two middle values, so the upper one comes from the negated data.
    return (values.nanmedian(0).values - values.neg().nanmedian(0).values) / 2
