"""The fitted paper network at work: logits for all targets, and states and attributions for one."""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, pad

from biovnn_core.architectures.paper.blocks import Layout, with_zero
from biovnn_core.architectures.paper.cases import Cases, find_cases
from biovnn_core.architectures.paper.learning import Statistics
from biovnn_core.architectures.paper.mish import mish, mish_backward_
from biovnn_core.architectures.paper.pairs import NORM_EPSILON
from biovnn_core.architectures.paper.wiring import Wiring
from biovnn_core.numerics.scratch import Scratch

TARGETS_AT_ONCE = 512
# With fewer lines at once, the matrix products are too thin to be quick.
LEAST_LINES = 32
# How many numbers the table of the cases' terms may hold.
CPU_TABLE_SIZE = 2**25
GPU_TABLE_SIZE = 2**28
# Where a pre-activation's squared change is below this, its secant is mostly rounding error.
TANGENT_WEIGHT = 1e-7


class Inference:
    """The network without dropout, with BatchNorm folded into the weights and biases that follow it.

    It is made anew for each call, so threads share nothing that is written to.
    """

    def __init__(self, wiring: Wiring, layout: Layout, parameters: Tensor, running: Statistics, mask: Tensor) -> None:
        self.layout = layout
        self.mask = mask
        self.link_count = len(wiring.link_feature)
        self.weights = with_zero(parameters)
        parts = wiring.split(self.weights[:-1])
        scale = layout.by_slot(parts.gain * (running.variance + NORM_EPSILON).rsqrt())
        offset = layout.by_slot(parts.shift) - layout.by_slot(running.mean) * scale
        self.bias = torch.cat([layout.by_slot(parts.bias), parts.head_bias[layout.head_pathway, None]])
        self.outward = []
        for block in layout.blocks:
            weights, column = self.weights.take(block.outward), (*block.outward.shape[:2], 1)
            self.bias.index_add_(0, block.readers, (weights * offset[block.slots].view(column)).sum(1).view(-1, 1))
            self.weights.put_(block.outward, weights.mul_(scale[block.slots].view(column)))
            self.outward.append(weights)

    def states(self, scores: Tensor, target: int) -> Tensor:
        """Every unit after Mish, units × lines."""
        values, _ = self._propagate(scores, target)
        return values[self.layout.first_slot :].index_select(0, self.layout.unit_slot)

    def logit(self, scores: Tensor, target: int) -> Tensor:
        """The root's logit for each line."""
        values, _ = self._propagate(scores, target)
        head = self.outward[-1].flatten()
        return head @ values[-len(head) :] + self.bias[-1]

    def contributions(self, scores: Tensor, target: int) -> Tensor:
        """Each link's share of the logit's distance from rest, by DeepLIFT's rescale rule, links × lines."""
        layout, lines = self.layout, len(scores) + 1
        values, negated = self._propagate(pad(scores, (0, 0, 0, 1)), target)
        secants = _secants_(negated, values[layout.first_slot :])
        multipliers = values.new_zeros(len(self.bias), lines)
        multipliers[-1] = 1.0
        shares = values.new_zeros(self.link_count + 1, lines)
        for block, outward in zip(layout.blocks[::-1], self.outward[::-1], strict=True):
            slots, (count, width, _) = block.slots, block.inward.shape
            readers = multipliers.index_select(0, block.readers).view(count, -1, lines)
            own = torch.bmm(outward, readers, out=multipliers[slots].view(count, width, lines))
            own.mul_(secants[slots].view_as(own))
            if block.is_leaf:
                by_input = torch.bmm(self.weights.take(block.inward).mT, own).view(-1, lines)
                shares.index_copy_(0, block.links, by_input.mul_(values.index_select(0, block.sources)))
        return shares[:-1, :-1]

    def logits(self, scores: Tensor) -> Tensor:
        """The root's logit, lines × targets."""
        table_size = CPU_TABLE_SIZE if scores.device.type == "cpu" else GPU_TABLE_SIZE
        logits, scratch = scores.new_empty(len(scores), len(self.mask)), Scratch()
        for targets, cases, logit_rows in self._plan(table_size // max(1, min(len(scores), LEAST_LINES))):
            rows = cases[-1].rows.stop
            step = max(1, table_size // max(rows, self.layout.first_slot))
            for start in range(0, len(scores), step):
                lines = scores[start : start + step]
                table = scratch.table(rows, len(lines), like=scores)
                self._fill(table, cases, lines)
                logits[start : start + step, targets] = table[logit_rows].T
        return logits.add_(self.bias[-1])

    def _plan(self, most_rows: int) -> Iterator[tuple[slice, list[Cases], Tensor]]:
        """Runs of targets with their cases: long, to share more, but within a number of rows."""
        first, count = 0, min(TARGETS_AT_ONCE, len(self.mask))
        while first < len(self.mask):
            targets = slice(first, first + count)
            cases, logit_rows = find_cases(self.layout, self.mask[targets], first)
            if cases[-1].rows.stop > most_rows and count > 1:
                count //= 2
            else:
                yield targets, cases, logit_rows
                first += count

    def _inputs(self, scores: Tensor, rows: int) -> Tensor:
        """Values that are set up to the deletion vector."""
        values = scores.new_empty(rows, len(scores))
        values[0] = 0.0
        values[1 : self.layout.first_deletion] = scores.T[self.layout.features]
        return values

    def _propagate(self, scores: Tensor, target: int) -> tuple[Tensor, Tensor]:
        """The values, which end in the states, and the negated pre-activations, under one target."""
        layout, lines = self.layout, len(scores)
        values = self._inputs(scores.where(self.mask[target], 0.0), layout.first_slot + layout.slot_count)
        values[layout.first_deletion : layout.first_slot].zero_()[target] = 1.0
        negated = scores.new_empty(layout.slot_count, lines)
        for block in layout.blocks:
            slots, (count, width, fan_in) = block.slots, block.inward.shape
            torch.baddbmm(
                self.bias[slots].view(count, width, 1),
                self.weights.take(block.inward),
                values.index_select(0, block.sources).view(count, fan_in, lines),
                beta=-1,
                alpha=-1,
                out=negated[slots].view(count, width, lines),
            )
            states = values[layout.first_slot :][slots]
            mish(negated[slots], sigmoid=states, divisor=states, out=states)
        return values, negated

    def _fill(self, table: Tensor, cases: list[Cases], scores: Tensor) -> None:
        """Compute the terms of every case for some lines."""
        layout, lines = self.layout, len(scores)
        inputs = self._inputs(scores, layout.first_slot)
        inputs[layout.first_deletion :] = 1.0
        table[0] = 0.0
        for block, outward, found in zip(layout.blocks, self.outward, cases, strict=True):
            count, width, fan_out = outward.shape
            terms = table
            if block.is_leaf:
                weights = self.weights.take(block.inward).mT.reshape(-1, width, 1)
                terms = (weights * inputs[block.sources, None]).reshape(-1, width * lines)
            sums = embedding_bag(found.terms, terms, found.starts, mode="sum").view(-1, width, lines)
            negated = torch.sub(-self.bias[block.slots].view(count, width, 1)[found.pathways], sums, out=sums)
            spare = torch.empty_like(negated)
            states = mish(negated, sigmoid=spare, divisor=spare, out=spare)
            # A pathway that is alone in its block may be too large to copy for each case.
            weights = outward.index_select(0, found.pathways) if count > 1 else outward.expand(len(states), -1, -1)
            torch.bmm(weights.mT, states, out=table[found.rows].view(-1, fan_out, lines))


def _secants_(negated: Tensor, states: Tensor) -> Tensor:
    """The slope of Mish between each column's pre-activation and the last column's. Overwrites both."""
    rest = negated[:, -1:].clone()
    change = torch.sub(rest, negated, out=negated)
    sigmoid, divisor, spare = rest.new_empty(3, *rest.shape)
    mish(rest, sigmoid=sigmoid, divisor=divisor, out=spare)
    tangent = mish_backward_(rest, spare.fill_(-1.0), sigmoid=sigmoid, divisor=divisor)
    # The mean of the secant, weighted by the squared change, and the tangent.
    weighted = states.sub_(states[:, -1:].clone()).mul_(change).add_(tangent, alpha=TANGENT_WEIGHT)
    return weighted.div_(change.square_().add_(TANGENT_WEIGHT))
