"""The paper's network arranged for batched matrix products.

Pathways of one level and a similar shape form a block, padded to the largest of them. Activations are kept
with a row for each unit and a column for each pair, so that a block's inputs are whole rows to gather:

- *values*, going up: a row of zeros, the linked features, the deletion vector, and a row for each slot;
- *errors*, going down: a row for each slot, and one for each pathway's head.

A slot is a unit or padding. Padding takes its parameters from a zero appended to the parameter vector and
sends its gradients there, so the stored parameters are the same however the blocks are cut.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from biovnn_core.architectures.paper.wiring import Positions, Wiring

# The most rows that a block may gather or produce, and the most padding in it, counted in weights.
# A CPU wants blocks that stay in cache and waste little; a GPU wants few launches.
CPU_LIMITS = (256, 600)
GPU_LIMITS = (16_384, 60_000)


@dataclass(frozen=True)
class Block:
    """Pathways that are computed together.

    Attributes
    ----------
    slots, heads
        The block's stretch of all slots, and of all pathways in the order of the blocks.
    sources, inward
        The rows of values that the pathways read, and the positions of the weights on them, pathways ×
        width × inputs.
    readers, outward
        The rows of errors of whatever reads the pathways (their own head, then their parents' units), and
        the positions of those weights, pathways × width × readers.
    links
        For leaves, the link of each source. A source that is no feature gets the number of links.
    children, reader_places
        For parents, the heads of their children, pathways × children, and each unit's place among each
        child's readers, pathways × width × children. A missing child gets the number of heads.
    """

    slots: slice
    heads: slice
    sources: Tensor
    inward: Tensor
    readers: Tensor
    outward: Tensor
    is_leaf: bool
    links: Tensor
    children: Tensor
    reader_places: Tensor


class Layout:
    """The blocks of a wiring on one device, children first.

    Attributes
    ----------
    features
        The features that some leaf reads, in the order of their rows.
    first_deletion, first_slot
        The rows of values at which the deletion vector and the slots start.
    unit_slot, head_pathway
        The slot of each unit, and the pathway of each head.
    """

    def __init__(self, wiring: Wiring, device: torch.device, limits: tuple[int, int]) -> None:
        outward, parent_units, places = _readers(wiring)
        shapes = np.stack([wiring.widths, [part.shape[1] for part in outward], wiring.fan_in], axis=1)
        groups = [
            group
            for level in range(wiring.levels.max() + 1)
            for group in _group(np.flatnonzero(wiring.levels == level), shapes, limits)
        ]
        head_pathway = np.concatenate(groups)
        head = head_pathway.argsort()
        padded = np.concatenate([np.full(len(group), wiring.widths[group].max()) for group in groups])
        starts = np.concatenate([[0], padded.cumsum()])
        units = np.arange(len(wiring.unit_pathway))
        unit_slot = units + (starts[head] - wiring.first_unit[:-1])[wiring.unit_pathway]
        features, link_row = np.unique(wiring.link_feature, return_inverse=True)

        self.slot_count = int(starts[-1])
        self.first_deletion = 1 + len(features)
        self.first_slot = self.first_deletion + wiring.target_count
        self.features = torch.as_tensor(features, device=device)
        self.unit_slot = torch.as_tensor(unit_slot, device=device)
        self.head_pathway = torch.as_tensor(head_pathway, device=device)

        def links(pathway: int) -> Positions:
            return np.arange(*wiring.first_link[pathway : pathway + 2])

        def sources(pathway: int) -> Positions:
            if children := wiring.children[pathway]:
                return self.first_slot + unit_slot[np.concatenate([*map(wiring.units, children)])]
            return np.append(1 + link_row[links(pathway)], self.first_deletion + wiring.targets[pathway])

        def readers(pathway: int) -> Positions:
            return np.append(self.slot_count + head[pathway], unit_slot[parent_units[pathway]])

        def stack(parts: list[Positions], shape: tuple[int, ...], filler: int) -> Tensor:
            whole = np.full((len(parts), *shape), filler)
            for place, part in zip(whole, parts, strict=True):
                place[tuple(map(slice, part.shape))] = part
            return torch.as_tensor(whole, device=device)

        self.blocks = []
        zero = sum(wiring.part_sizes)
        for group, (start, stop) in zip(groups, pairwise(np.cumsum([0, *map(len, groups)])), strict=True):
            width, fan_out, fan_in = shapes[group].max(0).clip(1)
            brood = max(len(wiring.children[pathway]) for pathway in group)
            self.blocks.append(
                Block(
                    slots=slice(int(starts[start]), int(starts[stop])),
                    heads=slice(int(start), int(stop)),
                    sources=stack([*map(sources, group)], (fan_in,), 0).flatten(),
                    inward=stack([*map(wiring.matrix, group)], (width, fan_in), zero),
                    readers=stack([*map(readers, group)], (fan_out,), self.slot_count).flatten(),
                    outward=stack([outward[pathway] for pathway in group], (width, fan_out), zero),
                    is_leaf=not brood,
                    links=stack([*map(links, group)], (0 if brood else fan_in,), len(link_row)).flatten(),
                    children=stack([head[wiring.children[pathway]] for pathway in group], (brood,), len(head)),
                    reader_places=stack([places[pathway] for pathway in group], (width, brood), 0),
                )
            )

    def by_slot(self, by_unit: Tensor) -> Tensor:
        """Spread one number for each unit over the slots, as a column with zeros for padding."""
        return by_unit.new_zeros(self.slot_count).index_copy_(0, self.unit_slot, by_unit)[:, None]


@lru_cache(maxsize=8)
def lay_out(wiring: Wiring, device: torch.device) -> Layout:
    """The layout that suits a device, which the folds share."""
    return Layout(wiring, device, CPU_LIMITS if device.type == "cpu" else GPU_LIMITS)


def with_zero(parameters: Tensor) -> Tensor:
    """The parameter vector with the zero that padding points to."""
    return pad(parameters.detach(), (0, 1))


def _readers(wiring: Wiring) -> tuple[list[Positions], list[Positions], list[Positions]]:
    """For each pathway: the weights on its units, its parents' units, and its places as a reader."""
    pathways = range(len(wiring.widths))
    first_head = sum(wiring.part_sizes[:4])
    weights = [first_head + wiring.units(pathway)[:, None] for pathway in pathways]
    units = [np.empty(0, np.int64) for _ in pathways]
    places = []
    for parent, children in enumerate(wiring.children):
        columns = wiring.matrix(parent).T
        taken = np.array([weights[child].shape[1] for child in children], np.int64)
        places.append(np.arange(wiring.widths[parent])[:, None] + taken)
        for child in children:
            weights[child] = np.hstack([weights[child], columns[: wiring.widths[child]]])
            units[child] = np.append(units[child], wiring.units(parent))
            columns = columns[wiring.widths[child] :]
    return weights, units, places


def _group(pathways: Positions, shapes: Positions, limits: tuple[int, int]) -> list[list[int]]:
    """Cut one level into blocks, given each pathway's width, fan-out and fan-in."""
    most_rows, most_padding = limits
    groups: list[list[int]] = []
    largest, used = [0, 0, 0], 0
    for shape, pathway in sorted(zip(shapes[pathways].tolist(), pathways.tolist(), strict=True)):
        weights = shape[0] * (shape[1] + shape[2])
        largest, used = [*map(max, largest, shape, strict=True)], used + weights
        count = len(groups[-1]) + 1 if groups else 0
        padding = count * largest[0] * (largest[1] + largest[2]) - used
        if groups and count * max(largest) <= most_rows and padding <= most_padding:
            groups[-1].append(pathway)
        else:
            groups.append([pathway])
            largest, used = shape, weights
    return groups
