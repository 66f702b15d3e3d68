"""Pathway states, compressed to two principal components (the paper's Figs. 4A and 5)."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import normalize

from biovnn_core.architectures.base import Network
from biovnn_core.common.errors import InputError
from biovnn_core.common.threads import CORES, share_out
from biovnn_core.data.ranks import evenly
from biovnn_core.explain.cache import cached, cached_up_to
from biovnn_core.explain.held_out import HeldOut, held_out
from biovnn_core.explain.pathways import members
from biovnn_core.model.model import Model, Profile

Pathways = tuple[str, ...]
ALIGNMENT_LINES = 64
# For more pathways than this, the folds are worth a thread each.
FEW_PATHWAYS = 200
# Variation below this share of a state's size, or of its first component, is rounding error.
ROUNDING = 1e-5
# An axis names so many features at most, each with at least this share of the first one's weight.
LEADING_FEATURES, LEADING_SHARE = 3, 0.25


class Axis(NamedTuple):
    """A component's share of the states' variance, and its leading features, each with whether it rises along it."""

    share: float
    features: dict[str, bool]


@dataclass(frozen=True, eq=False)
class FoldComponents:
    """One fold's PCA of some pathways, fitted on its held-out lines without their labels.

    ``units`` are those pathways', and ``owners`` has each one's place among the pathways. ``scores`` is lines ×
    pathways × 2, in deviations of the first component; a constant state scores 0.
    """

    network: Network
    rows: np.ndarray
    dependent: np.ndarray
    units: Tensor
    owners: Tensor
    mean: Tensor
    loadings: Tensor
    scores: Tensor

    def project(self, inputs: Tensor, target: int) -> Tensor:
        """Other lines in the same coordinates."""
        return _scores(self.owners, self.network.states(inputs, target, self.units).sub_(self.mean), self.loadings)


@cached_up_to(12)
def fold_components(model: Model, target: int, pathways: Pathways) -> list[FoldComponents]:
    """Each fold's components, in its own coordinates."""
    if not (folds := held_out(model, target)):
        raise InputError(f"No held-out line has a label for {model.blueprint.targets[target]}.")
    places = np.array([model.hierarchy.position[pathway] for pathway in pathways])
    starts, ends = (np.searchsorted(folds[0].network.unit_pathway.numpy(), places + step) for step in (0, 1))
    units = torch.from_numpy(np.concatenate([*map(np.arange, starts, ends, strict=True)]))
    owners = torch.from_numpy(np.arange(len(places)).repeat(ends - starts))

    def components(fold: HeldOut) -> FoldComponents:
        states = fold.states(units)
        mean = states.mean(0)
        loadings = _loadings(owners, states.sub_(mean), states.norm(dim=0) > ROUNDING * len(states) ** 0.5 * mean.abs())
        scores = _scores(owners, states, loadings)
        return FoldComponents(fold.network, fold.rows, fold.dependent, units, owners, mean, loadings, scores)

    return list(share_out(components, folds, CORES if len(pathways) > FEW_PATHWAYS else 1))


def _loadings(owners: Tensor, centred: Tensor, varies: Tensor) -> Tensor:
    """Units × 2, from those that vary. Pathways are padded to a few widths, and those of a width handled together."""
    kept = varies.nonzero()[:, 0]
    widths = owners[kept].bincount()
    starts = widths.cumsum(0) - widths
    padded = (2 ** ((widths.clamp(min=2).log2() * 3).ceil() / 3)).ceil().long().masked_fill(widths == 0, 0)
    # The last row is the padding.
    by_unit = centred.new_zeros(len(kept) + 1, len(centred))
    torch.index_select(centred.T, 0, kept, out=by_unit[:-1])
    loadings = centred.new_zeros(len(by_unit), 2)
    for width in padded[padded > 0].unique().tolist():
        offsets = torch.arange(width)
        units = torch.where(offsets < widths[padded == width, None], starts[padded == width, None] + offsets, len(kept))
        states = by_unit.index_select(0, units.flatten()).view(*units.shape, -1)
        if width <= len(centred):
            axes, sums = _leading_axes(states @ states.mT)
        else:
            on_lines, sums = _leading_axes(states.mT @ states)
            axes = normalize(states @ on_lines, dim=1, eps=1e-30)
        variances = sums[:, None] / len(centred)
        loadings[units] = axes * (variances > ROUNDING * variances[..., :1]) / variances[..., :1].sqrt()
    return centred.new_zeros(len(varies), 2).index_copy_(0, kept, loadings[:-1].nan_to_num_(posinf=0.0, neginf=0.0))


def _leading_axes(products: Tensor) -> tuple[Tensor, Tensor]:
    """The first two eigenvectors and eigenvalues of many small matrices."""
    scale = products.amax((1, 2), keepdim=True).clamp(min=1e-30)
    values, vectors = torch.linalg.eigh(products / scale)
    return vectors[..., -2:].flip(-1), values[:, -2:].flip(-1) * scale[:, 0]


def _scores(owners: Tensor, centred: Tensor, loadings: Tensor) -> Tensor:
    """Lines × pathways × 2."""
    units, pathways = len(loadings), int(owners[-1]) + 1
    starts = np.searchsorted(owners.numpy(), np.arange(pathways + 1))
    by_unit = centred.T.contiguous().numpy()
    scores = [
        sparse.csr_array((each, np.arange(units), starts), (pathways, units)) @ by_unit for each in loadings.T.numpy()
    ]
    return torch.from_numpy(np.stack(scores)).permute(2, 1, 0)


@cached_up_to(12)
def aligned_components(model: Model, target: int, pathways: Pathways) -> list[FoldComponents]:
    """The folds' components turned to face the same way, so that they can share a plot.

    No label is used. The first fold's components point towards predicted dependency, and each other fold is
    rotated to match it on a common set of lines.
    """
    folds = fold_components(model, target, pathways)
    common = model.inputs_of(evenly(np.arange(len(model.inputs)), ALIGNMENT_LINES))
    predicted = torch.tensor(model.predictions.to_numpy()[folds[0].rows, target])
    covariance = torch.einsum("l,lpc->pc", predicted - predicted.mean(), folds[0].scores)
    reference = folds[0].project(common, target) * torch.where(covariance < 0, -1.0, 1.0)
    aligned = []
    for fold in folds:
        left, _, right = torch.linalg.svd(torch.einsum("lpc,lpd->pcd", fold.project(common, target), reference))
        turn = left @ right
        loadings = torch.einsum("uc,ucd->ud", fold.loadings, turn[fold.owners])
        aligned.append(replace(fold, loadings=loadings, scores=torch.einsum("lpc,pcd->lpd", fold.scores, turn)))
    return aligned


def pathway_states(model: Model, gene: str, pathway: str) -> pd.DataFrame:
    """By held-out line: ``name``, ``dependent``, and ``PC1`` and ``PC2`` of a pathway's states."""
    table, scores = _held_out_scores(model, gene, (model.find_pathway(pathway),))
    return table.assign(PC1=scores[:, 0, 0], PC2=scores[:, 0, 1])


@cached
def state_axes(model: Model, gene: str, pathway: str) -> list[Axis]:
    """What PC1 and PC2 of :func:`pathway_states` stand for.

    A component's leading features are those of the pathway whose contributions covary with it most.
    """
    target, pathway = model.target_position(gene), model.find_pathway(pathway)
    own, folds = (
        members(model)[[model.hierarchy.position[pathway]]].indices,
        aligned_components(model, target, (pathway,)),
    )
    explained, total = np.zeros(2), 0.0
    sizes, signs = np.zeros((2, 2, len(own)))
    for fold, lines in zip(folds, held_out(model, target), strict=True):
        scores, states = fold.scores[:, 0].numpy(), lines.states(fold.units).sub_(fold.mean).numpy()
        # PC2 is credited only with what PC1 has left.
        basis, lengths = np.linalg.qr(np.vstack([scores, np.zeros((2, 2))]))
        explained += np.square(basis[:-2].T @ states).sum(axis=1) * (np.abs(lengths.diagonal()) > ROUNDING**0.5)
        total += np.square(states).sum()
        along = np.array([lines.covariance(component)[own] for component in scores.T])
        sizes += np.abs(along)
        signs += along * lines.contributions.weights.numpy()[own]
    axes = []
    for share, size, sign in zip(explained / max(total, 1e-30), sizes, signs, strict=True):
        best = np.argsort(-size)[:LEADING_FEATURES]
        best = best[size[best] > LEADING_SHARE * size.max(initial=0)]
        axes.append(Axis(float(share), {model.blueprint.labels[own[each]]: bool(sign[each] > 0) for each in best}))
    return axes


def line_states(model: Model, gene: str, *profiles: Profile) -> pd.DataFrame:
    """Pathways × lines or samples: PC1 of each state, as a z-score among the held-out lines."""
    target = model.target_position(gene)
    folds = aligned_components(model, target, tuple(model.hierarchy.ids))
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

    table, scores = _held_out_scores(model, gene, tuple(pathways))
    first = pd.DataFrame(scores[..., 0], table.index, pathways)
    return table.join(first.iloc[:, clustered(first.to_numpy().T)]).iloc[clustered(first.to_numpy())]


def _held_out_scores(model: Model, gene: str, pathways: Pathways) -> tuple[pd.DataFrame, np.ndarray]:
    folds = aligned_components(model, model.target_position(gene), pathways)
    table = model.lines[["name"]].iloc[np.concatenate([fold.rows for fold in folds])]
    scores = torch.cat([fold.scores for fold in folds]).numpy()
    return table.assign(dependent=np.concatenate([fold.dependent for fold in folds])), scores
