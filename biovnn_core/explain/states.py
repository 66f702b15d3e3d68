"""Pathway states, compressed to two principal components (the paper's Figs. 4A and 5)."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import normalize

from biovnn_core.architectures.base import Network
from biovnn_core.common.errors import InputError
from biovnn_core.explain.cache import cached_few
from biovnn_core.model.model import Model, Profile

ALIGNMENT_LINES = 64
# Variation below this share of a state's size, or of its first component, is rounding error.
ROUNDING = 1e-5


@dataclass(frozen=True, eq=False)
class FoldComponents:
    """One fold's PCA of every pathway, fitted on its held-out lines without their labels.

    ``scores`` is lines × pathways × 2, in deviations of the first component; a constant state scores 0.
    """

    network: Network
    rows: np.ndarray
    dependent: np.ndarray
    mean: Tensor
    loadings: Tensor
    scores: Tensor

    def project(self, inputs: Tensor, target: int) -> Tensor:
        """Other lines in the same coordinates."""
        return _scores(self.network, self.network.states(inputs, target) - self.mean, self.loadings)


@cached_few
def fold_components(model: Model, target: int) -> list[FoldComponents]:
    """Each fold's components, in its own coordinates."""
    folds = []
    for network, rows, inputs, dependent in model.held_out(target):
        states = network.states(inputs, target)
        mean = states.mean(0)
        centred = states - mean
        centred[:, centred.abs().amax(0) <= ROUNDING * mean.abs()] = 0
        loadings = _loadings(network, centred)
        folds.append(FoldComponents(network, rows, dependent, mean, loadings, _scores(network, centred, loadings)))
    if not folds:
        raise InputError(f"No held-out line has a label for {model.blueprint.targets[target]}.")
    return folds


def _loadings(network: Network, centred: Tensor) -> Tensor:
    """Units × 2. Pathways are padded to the next power of two, so that those of one width are handled together."""
    widths = network.unit_pathway.bincount()
    starts, padded = widths.cumsum(0) - widths, 2 ** widths.clamp(min=2).log2().ceil().long()
    # The last row is the padding.
    by_unit = torch.cat([centred.T, centred.new_zeros(1, len(centred))])
    loadings, varies = centred.new_zeros(len(by_unit), 2), by_unit.any(1)
    for width in padded.unique().tolist():
        offsets = torch.arange(width)
        units = torch.where(offsets < widths[padded == width, None], starts[padded == width, None] + offsets, -1)
        units = units[varies[units].any(1)]
        states = by_unit[units]
        if width <= len(centred):
            axes = _leading_axes(states @ states.mT)
        else:
            axes = normalize(states @ _leading_axes(states.mT @ states), dim=1, eps=1e-30)
        variances = (axes.mT @ states).square().mean(2)[:, None]
        loadings[units] = axes * (variances > ROUNDING * variances[..., :1]) / variances[..., :1].sqrt()
    return loadings[:-1].nan_to_num_(posinf=0.0, neginf=0.0)


def _leading_axes(products: Tensor) -> Tensor:
    """The first two eigenvectors of many small matrices."""
    return torch.linalg.eigh(products / products.amax((1, 2), keepdim=True).clamp(min=1e-30))[1][..., [-1, -2]]


def _scores(network: Network, centred: Tensor, loadings: Tensor) -> Tensor:
    weighted = loadings[..., None] * centred.T[:, None]
    scores = weighted.new_zeros(len(network.blueprint.hierarchy), *weighted.shape[1:])
    return scores.index_add_(0, network.unit_pathway, weighted).permute(2, 0, 1)


@cached_few
def aligned_components(model: Model, target: int) -> list[FoldComponents]:
    """The folds' components turned to face the same way, so that they can share a plot.

    No label is used. The first fold's components point towards predicted dependency, and each other fold is
    rotated to match it on a common set of lines.
    """
    folds = fold_components(model, target)
    common = model.inputs[:: -(-len(model.inputs) // ALIGNMENT_LINES)]
    predicted = torch.tensor(model.predictions.to_numpy()[folds[0].rows, target])
    covariance = torch.einsum("l,lpc->pc", predicted - predicted.mean(), folds[0].scores)
    reference = folds[0].project(common, target) * torch.where(covariance < 0, -1.0, 1.0)
    aligned = []
    for fold in folds:
        left, _, right = torch.linalg.svd(torch.einsum("lpc,lpd->pcd", fold.project(common, target), reference))
        turn = left @ right
        loadings = torch.einsum("uc,ucd->ud", fold.loadings, turn[fold.network.unit_pathway])
        aligned.append(replace(fold, loadings=loadings, scores=torch.einsum("lpc,pcd->lpd", fold.scores, turn)))
    return aligned


def pathway_states(model: Model, gene: str, pathway: str) -> pd.DataFrame:
    """By held-out line: ``name``, ``dependent``, and ``PC1`` and ``PC2`` of a pathway's states."""
    place = model.hierarchy.position[model.find_pathway(pathway)]
    table, scores = _held_out_scores(model, gene, [place])
    return table.assign(PC1=scores[:, 0, 0], PC2=scores[:, 0, 1])


def line_states(model: Model, gene: str, *profiles: Profile) -> pd.DataFrame:
    """Pathways × lines or samples: PC1 of each state, as a z-score among the held-out lines."""
    target = model.target_position(gene)
    folds = aligned_components(model, target)
    columns = {}
    for profile in profiles:
        own = [fold for fold in folds if fold.network in profile.networks] or folds
        scores = torch.stack([fold.project(profile.inputs, target)[0, :, 0] for fold in own])
        columns[profile.label] = scores.mean(0).numpy()
    return pd.DataFrame(columns, pd.Index(model.hierarchy.ids, name="pathway_id"))


def state_map(model: Model, gene: str, pathways: list[str]) -> pd.DataFrame:
    """Held-out lines × pathways: PC1 z-scores, both ways in clustered order, after ``name`` and ``dependent``."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    def clustered(rows: np.ndarray) -> np.ndarray:
        return leaves_list(linkage(rows, "ward")) if len(rows) > 1 else np.arange(len(rows))

    table, scores = _held_out_scores(model, gene, [model.hierarchy.position[pathway] for pathway in pathways])
    first = pd.DataFrame(scores[..., 0], table.index, pathways)
    return table.join(first.iloc[:, clustered(first.to_numpy().T)]).iloc[clustered(first.to_numpy())]


def _held_out_scores(model: Model, gene: str, places: list[int]) -> tuple[pd.DataFrame, np.ndarray]:
    folds = aligned_components(model, model.target_position(gene))
    table = model.lines[["name"]].iloc[np.concatenate([fold.rows for fold in folds])]
    scores = torch.cat([fold.scores[:, places] for fold in folds]).numpy()
    return table.assign(dependent=np.concatenate([fold.dependent for fold in folds])), scores
