"""One training step of the paper's network, with the backward pass written out.

Autograd would keep a dozen tensors of units × pairs and allocate as many again. This keeps two, reuses them
from batch to batch, and does the rest a block at a time in scratch space that stays in cache.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from biovnn_core.architectures.paper.blocks import Layout, with_zero
from biovnn_core.architectures.paper.mish import mish, mish_backward_
from biovnn_core.architectures.paper.pairs import AUXILIARY_WEIGHT, NORM_EPSILON, NORM_MOMENTUM, Batch
from biovnn_core.architectures.paper.wiring import Wiring
from biovnn_core.numerics.scratch import Scratch


class Statistics(NamedTuple):
    """BatchNorm's mean and variance."""

    mean: Tensor
    variance: Tensor


class Backpropagation:
    """Gradients for batches of pairs drawn from one set of lines.

    Parameters
    ----------
    scores
        The lines' z-scores, lines × features.
    mask
        The features that each target lets through, targets × features.
    """

    def __init__(self, wiring: Wiring, layout: Layout, scores: Tensor, mask: Tensor) -> None:
        self.wiring = wiring
        self.layout = layout
        self.scores = scores.T[layout.features].contiguous()
        self.mask = mask.T[layout.features].to(scores.dtype).contiguous()
        widest = max(
            max(len(block.sources), len(block.readers), block.slots.stop - block.slots.start) for block in layout.blocks
        )
        self.rows = [layout.first_slot + layout.slot_count, layout.slot_count + len(layout.head_pathway), *[widest] * 4]
        self.memory = Scratch()

    def __call__(self, parameters: Tensor, running: Statistics, batch: Batch, dropout: Tensor) -> tuple[Tensor, Tensor]:
        """Move the running statistics, and return the root's loss and the gradient of all heads' losses.

        ``dropout`` holds the factor for each slot and pair.
        """
        layout, pairs = self.layout, len(batch.lines)
        table = self.memory.table(sum(self.rows), pairs, like=self.scores)
        self.values, self.errors, *self.scratch = table.split(self.rows)
        weights = with_zero(parameters)
        parts = self.wiring.split(weights[:-1])

        self._fill_inputs(batch)
        seen = self._forward(weights, dropout)
        running.mean.lerp_(seen.mean[layout.unit_slot], NORM_MOMENTUM)
        running.variance.lerp_(seen.variance[layout.unit_slot] * (pairs / (pairs - 1)), NORM_MOMENTUM)

        heads = self.errors[layout.slot_count :].add_(parts.head_bias[layout.head_pathway, None])
        loss = batch.loss(heads[-1])
        heads.sigmoid_().sub_(batch.labels).mul_(batch.weights * (AUXILIARY_WEIGHT / pairs))
        heads[-1].div_(AUXILIARY_WEIGHT)
        return loss, self._backward(weights, dropout, seen)

    def _fill_inputs(self, batch: Batch) -> None:
        expression = self.values[1 : self.layout.first_deletion]
        step = len(self.scratch[0])
        for rows, scores, mask in zip(
            expression.split(step), self.scores.split(step), self.mask.split(step), strict=True
        ):
            torch.gather(scores, 1, batch.lines.expand_as(rows), out=rows)
            rows.mul_(torch.gather(mask, 1, batch.targets.expand_as(rows), out=self.scratch[0][: len(rows)]))
        self.values[0].zero_()
        deletion = self.values[self.layout.first_deletion : self.layout.first_slot]
        deletion.zero_().scatter_(0, batch.targets[None], 1.0)

    def _gather(self, table: Tensor, rows: Tensor, pathways: int) -> Tensor:
        found = torch.index_select(table, 0, rows, out=self.scratch[0][: len(rows)])
        return found.view(pathways, -1, table.shape[1])

    def _forward(self, weights: Tensor, dropout: Tensor) -> Statistics:
        """Fill the values, and park the negated pre-activations and the heads' sums in the errors."""
        layout, pairs = self.layout, self.values.shape[1]
        parts = self.wiring.split(weights[:-1])
        bias, gain, shift, head = map(layout.by_slot, (parts.bias, parts.gain, parts.shift, parts.head))
        outputs, heads = self.values[layout.first_slot :], self.errors[layout.slot_count :, None]
        means, variances = [], []
        for block in layout.blocks:
            slots, (count, width, _) = block.slots, block.inward.shape
            negated, output, state = self.errors[slots], outputs[slots], self.scratch[1][: count * width]
            torch.baddbmm(
                bias[slots].view(count, width, 1),
                weights.take(block.inward),
                self._gather(self.values, block.sources, count),
                beta=-1,
                alpha=-1,
                out=negated.view(count, width, pairs),
            )
            mish(negated, sigmoid=state, divisor=state, out=state)
            mean = state.mean(1, keepdim=True)
            variance = torch.linalg.vector_norm(state.sub_(mean), dim=1, keepdim=True).square_().div_(pairs)
            state.mul_((variance + NORM_EPSILON).rsqrt_().mul_(gain[slots])).add_(shift[slots])
            output.copy_(dropout[slots]).mul_(state)
            torch.bmm(head[slots].view(count, 1, width), output.view(count, width, pairs), out=heads[block.heads])
            means.append(mean)
            variances.append(variance)
        return Statistics(torch.cat(means).flatten(), torch.cat(variances).flatten())

    def _backward(self, weights: Tensor, dropout: Tensor, seen: Statistics) -> Tensor:
        """Turn each pre-activation into its gradient, parents first, and collect the parameters'."""
        layout, pairs = self.layout, self.values.shape[1]
        mean, precision = seen.mean[:, None], (seen.variance[:, None] + NORM_EPSILON).rsqrt_()
        # Negated, to cancel the sign of Mish's derivative by the negated pre-activation.
        scale = -layout.by_slot(self.wiring.split(weights[:-1]).gain) * precision
        outputs = self.values[layout.first_slot :]
        gradient = torch.zeros_like(weights)
        by_unit = []
        for block in reversed(layout.blocks):
            slots, (count, width, _) = block.slots, block.inward.shape
            stacked = (count, width, pairs)
            state, sigmoid, divisor, by_output = (space[: count * width] for space in self.scratch)
            # A block fetches its readers' errors, so nothing has to be summed into shared rows.
            readers = self._gather(self.errors, block.readers, count)
            gradient.put_(block.outward, torch.bmm(outputs[slots].view(stacked), readers.mT))
            torch.bmm(weights.take(block.outward), readers, out=by_output.view(stacked))
            by_output.mul_(state.copy_(dropout[slots]))

            error = self.errors[slots]
            mish(error, sigmoid=sigmoid, divisor=divisor, out=state)
            # BatchNorm takes out of the gradient its mean and its part along the centred states.
            by_shift = by_output.sum(1, keepdim=True)
            by_gain = torch.bmm(state.sub_(mean[slots])[:, None], by_output[:, None].mT)[:, 0] * precision[slots]
            by_output.addcmul_(state, by_gain * precision[slots], value=-1 / pairs)
            by_state = by_output.sub_(by_shift, alpha=1 / pairs).mul_(scale[slots])
            mish_backward_(error, by_state, sigmoid=sigmoid, divisor=divisor)
            by_unit.append(torch.cat([error.sum(1, keepdim=True), by_gain, by_shift], dim=1))
            if block.is_leaf:
                inputs = self._gather(self.values, block.sources, count)
                gradient.put_(block.inward, torch.bmm(error.view(stacked), inputs.mT))

        parts = self.wiring.split(gradient[:-1])
        by_slot = torch.cat(by_unit[::-1]).T
        for part, found in zip((parts.bias, parts.gain, parts.shift), by_slot, strict=True):
            part.copy_(found[layout.unit_slot])
        parts.head_bias.index_copy_(0, layout.head_pathway, self.errors[layout.slot_count :].sum(1))
        return gradient[:-1]
