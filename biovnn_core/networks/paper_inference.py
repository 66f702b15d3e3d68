"""The fitted paper network at work: logits for all targets, and states and attributions for one."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from biovnn_core.networks.pairs import NORM_EPSILON
from biovnn_core.networks.paper_blocks import Block, Layout, with_zero
from biovnn_core.networks.paper_cases import Cases, find_cases
from biovnn_core.networks.paper_learning import Statistics
from biovnn_core.networks.paper_mish import mish, mish_backward_
from biovnn_core.networks.paper_wiring import Wiring

TARGETS_AT_ONCE = 512
# How many numbers the table of all cases' outputs may hold, and one step's share of it.
CPU_SIZES = (2**25, 2**18)
GPU_SIZES = (2**28, 2**26)
# Below this change in a pre-activation, a secant is mostly rounding error and the tangent is used.
LEAST_CHANGE = 1e-2


class Layer(NamedTuple):
    """The numbers of several pathways: weights as pathways × width × inputs, and the rest as columns."""

    weights: Tensor
    bias: Tensor
    mean: Tensor
    scale: Tensor
    shift: Tensor

    def apply(self, inputs: Tensor, *, negated: Tensor, states: Tensor, outputs: Tensor) -> None:
        """Linear, Mish and BatchNorm, each into its own tensor. The last two may be one."""
        torch.baddbmm(self.bias, self.weights, inputs, beta=-1, alpha=-1, out=negated)
        mish(negated, sigmoid=states, divisor=states, out=states)
        torch.sub(states, self.mean, out=outputs).mul_(self.scale).add_(self.shift)


class Inference:
    """The network without dropout and with BatchNorm's running statistics. Made anew for each call."""

    def __init__(
        self, wiring: Wiring, layout: Layout, parameters: Tensor, running: Statistics, mask: Tensor
    ) -> None:
        self.layout = layout
        self.mask = mask
        self.link_count = len(wiring.link_feature)
        self.weights = with_zero(parameters)
        parts = wiring.split(self.weights[:-1])
        scale = parts.gain * (running.variance + NORM_EPSILON).rsqrt()
        self.bias, self.mean, self.scale, self.shift = map(
            layout.by_slot, (parts.bias, running.mean, scale, parts.shift)
        )
        self.root_head = parts.head[wiring.first_unit[-2] :]
        self.root_bias = parts.head_bias[-1]

    def states(self, scores: Tensor, target: int) -> Tensor:
        """Every unit after Mish, units × lines."""
        return self._propagate(scores, target)[2].index_select(0, self.layout.unit_slot)

    def resting_logit(self, target: int) -> Tensor:
        """The root's logit for a line whose z-scores are all 0."""
        values, _, _ = self._propagate(self.weights.new_zeros(1, self.mask.shape[1]), target)
        return self.root_head @ values[-len(self.root_head) :, 0] + self.root_bias

    def contributions(self, scores: Tensor, target: int) -> Tensor:
        """Each link's share of the logit's distance from rest, by DeepLIFT's rescale rule, links × lines."""
        layout, lines = self.layout, len(scores) + 1
        values, negated, states = self._propagate(pad(scores, (0, 0, 0, 1)), target)
        multipliers = values.new_zeros(layout.slot_count + len(layout.head_pathway), lines)
        multipliers[-1] = 1.0
        shares = values.new_zeros(self.link_count + 1, lines)
        for block in reversed(layout.blocks):
            slots, (count, width, _) = block.slots, block.inward.shape
            readers = multipliers.index_select(0, block.readers).view(count, -1, lines)
            own = multipliers[slots].view(count, width, lines)
            torch.bmm(self.weights.take(block.outward), readers, out=own)
            multipliers[slots].mul_(self.scale[slots]).mul_(_secants(negated[slots], states[slots]))
            if block.links is not None:
                by_input = torch.bmm(self.weights.take(block.inward).mT, own).view(-1, lines)
                shares.index_copy_(0, block.links, by_input.mul_(values.index_select(0, block.sources)))
        return shares[:-1, :-1]

    def _propagate(self, scores: Tensor, target: int) -> tuple[Tensor, Tensor, Tensor]:
        """The values, the negated pre-activations and the states of some lines under one target."""
        layout, lines = self.layout, len(scores)
        values = scores.new_empty(layout.first_slot + layout.slot_count, lines)
        values[: layout.first_slot] = 0.0
        values[1 : layout.first_deletion] = scores.where(self.mask[target], 0.0).T[layout.features]
        values[layout.first_deletion : layout.first_slot][target] = 1.0
        negated, states = scores.new_empty(2, layout.slot_count, lines)
        for block in layout.blocks:
            slots, shape = block.slots, (*block.inward.shape[:2], lines)
            self._layer(block).apply(
                values.index_select(0, block.sources).unflatten(0, (shape[0], -1)),
                negated=negated[slots].view(shape),
                states=states[slots].view(shape),
                outputs=values[layout.first_slot :][slots].view(shape),
            )
        return values, negated, states

    def _layer(self, block: Block) -> Layer:
        shape = (*block.inward.shape[:2], 1)
        return Layer(
            self.weights.take(block.inward),
            *(column[block.slots].view(shape) for column in (self.bias, self.mean, self.scale, self.shift)),
        )

    def logits(self, scores: Tensor) -> Tensor:
        """The root's logit, lines × targets."""
        layout = self.layout
        table_size, step_size = CPU_SIZES if scores.device.type == "cpu" else GPU_SIZES
        layers = [self._layer(block) for block in layout.blocks]
        logits = scores.new_empty(len(scores), len(self.mask))
        memory = scores.new_empty(0)
        for first in range(0, len(self.mask), TARGETS_AT_ONCE):
            targets = slice(first, first + TARGETS_AT_ONCE)
            cases, root_case = find_cases(layout, self.mask[targets], first)
            rows = cases[-1].rows.stop
            step = max(1, table_size // rows)
            for start in range(0, len(scores), step):
                lines = scores[start : start + step]
                if len(memory) < rows * len(lines):
                    memory = scores.new_empty(rows * len(lines))
                table = memory[: rows * len(lines)].view(rows, len(lines))
                table[0], table[layout.first_deletion] = 0.0, 1.0
                table[1 : layout.first_deletion] = lines.T[layout.features]
                for layer, found in zip(layers, cases, strict=True):
                    _fill(table, layer, found, step_size)
                root = table[cases[-1].rows].view(-1, len(self.root_head), len(lines))
                logits[start : start + step, targets] = (root * self.root_head[:, None]).sum(1)[root_case].T
        return logits.add_(self.root_bias)


def _fill(table: Tensor, layer: Layer, cases: Cases, step_size: int) -> None:
    """Compute one block's cases into their rows of the table."""
    lines, (_, width, fan_in) = table.shape[1], layer.weights.shape
    step = max(1, step_size // max(width * lines, fan_in * lines, width * fan_in))
    for pathways, sources, outputs in zip(
        cases.pathways.split(step),
        cases.sources.split(step),
        table[cases.rows].view(-1, width, lines).split(step),
        strict=True,
    ):
        Layer(*(part.index_select(0, pathways) for part in layer)).apply(
            table.index_select(0, sources.flatten()).view(-1, fan_in, lines),
            negated=torch.empty_like(outputs),
            states=outputs,
            outputs=outputs,
        )


def _secants(negated: Tensor, states: Tensor) -> Tensor:
    """The slope of Mish between each column's pre-activation and the last column's."""
    change = negated[:, -1:] - negated
    middle = torch.add(negated, change, alpha=0.5)
    sigmoid, divisor, spare = negated.new_empty(3, *negated.shape)
    mish(middle, sigmoid=sigmoid, divisor=divisor, out=spare)
    tangent = mish_backward_(middle, spare.fill_(-1.0), sigmoid=sigmoid, divisor=divisor)
    return torch.where(change.abs() < LEAST_CHANGE, tangent, (states - states[:, -1:]).div_(change))
