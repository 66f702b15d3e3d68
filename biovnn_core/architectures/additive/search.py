"""Find each target's few independent causes, each beyond the others and beyond a background.

The best candidate is taken and its effect removed, until none is likely enough. Each is then weighed again with all
the others removed. The candidates whose evidence goes when it goes are its alternatives, and its probability is
that one of them is a cause. This follows the sum of single effects of genetic fine-mapping (Wang et al. 2020,
J. R. Stat. Soc. B 82:1273).
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import pad

from biovnn_core.architectures.additive.evidence import Evidence, Weighing
from biovnn_core.architectures.additive.sparse import WEAK, Causes, Weights, join

# A cause is named from this probability up. Its best candidate, alone, needs half as much to be tried.
LEAST_PROBABILITY = 0.25
# Good prior odds do not make a cause: the data must favour a candidate too, by this log Bayes factor.
LEAST_LOG_FACTOR = 1.0
# The least odds of an alternative against the leading candidate, and the least probability of a weak effect.
LEAST_ALTERNATIVE, LEAST_WEAK = 0.02, 0.01
# The share of a target's variance that counts as noise whatever is removed. Without it, the crumbs that a perfect
# predictor leaves would be weighed as evidence.
LEAST_NOISE = 0.2
# With fewer informative lines than this for each cause, every line would get a cause of its own.
LINES_FOR_EACH = 10


@dataclass(frozen=True)
class Search:
    """A search among the candidates of ``evidence``. The rest is as :meth:`Evidence.weigh` takes it.

    ``log_prior`` makes that table anew for the targets that it is given.
    """

    evidence: Evidence
    labels: Tensor
    missing: Tensor
    log_prior: Callable[[Tensor], Tensor]

    def run(self, slots: int) -> tuple[Causes, Weights]:
        """Up to ``slots`` causes for each target, and the posterior mean weights of these and of the weak effects."""
        targets = torch.arange(self.labels.shape[1], device=self.labels.device)
        rest = self.labels.clone()
        first = weighing = self.evidence.weigh(rest, self.missing, self.log_prior(targets))
        # For a rare dependency this is about the number of dependent lines.
        informative = rest.square().sum(0).square() / rest.square().square().sum(0).clamp(min=1e-20)
        room = (informative / LINES_FOR_EACH).ceil().clamp(max=slots)
        least_total = LEAST_NOISE * weighing.total

        def weigh(labels: Tensor, targets: Tensor) -> Weighing:
            return self.evidence.weigh(labels, self.missing[:, targets], self.log_prior(targets), least_total[targets])

        # For each target: the evidence that is left with all its effects removed, and each slot's best candidate.
        left_over, leaders = first.take(targets), targets.new_full((len(targets), slots), -1)
        effects, weights, causes = [], [], [Causes(targets[:0], targets[:0], targets[:0], rest.new_zeros(0))]
        for slot in range(slots + 1):
            log_odds, best = _eligible(weighing, leaders[targets]).max(1, keepdim=True)
            goes_on = (log_odds.sigmoid() > LEAST_PROBABILITY / 2) & (slot < room[targets, None])
            shares = _posterior(weighing.log_odds)
            weights.append(self._weights(weighing, targets, WEAK, shares, ~goes_on & (shares > LEAST_WEAK)))
            if not goes_on.any():
                break
            is_best = torch.zeros_like(shares, dtype=torch.bool).scatter_(1, best, goes_on)
            found = self._weights(weighing, targets, slot, torch.ones_like(shares), is_best)
            targets = targets[goes_on[:, 0]]
            leaders[targets, slot] = weighing.shortlist[is_best]
            effects.append((targets, self._effect(found, targets)))
            rest[:, targets] -= effects[-1][1]
            weighing = weigh(rest[:, targets], targets)
            left_over.put(targets, weighing)

        for slot, (targets, effect) in enumerate(effects):
            # A target's only effect has been weighed with no other removed already.
            weighing, has_others = first.take(targets), (leaders[targets] >= 0).sum(1) > 1
            if has_others.any():
                weighing.put(has_others, weigh((rest[:, targets] + effect)[:, has_others], targets[has_others]))
            others = leaders[targets][:, torch.arange(slots, device=rest.device) != slot]
            is_rival = (
                self.evidence.log_factors(left_over.take(targets), weighing.shortlist) <= weighing.log_factors / 2
            )
            shares = _posterior(_eligible(weighing, others).masked_fill_(~is_rival, -torch.inf))
            is_kept = shares > LEAST_ALTERNATIVE * shares.amax(1, keepdim=True)
            is_named = is_kept & ((shares * is_kept).sum(1, keepdim=True) >= LEAST_PROBABILITY)
            named = targets[is_named.nonzero()[:, 0]]
            causes.append(Causes(named, torch.full_like(named, slot), weighing.shortlist[is_named], shares[is_named]))
            weights.append(self._weights(weighing, targets, slot, shares, is_named))
            weights.append(self._weights(weighing, targets, WEAK, shares, is_kept & ~is_named))
            rest[:, targets] += effect - self._effect(join(weights[-2:]), targets)
        return join(causes), join(weights)

    def _effect(self, weights: Weights, targets: Tensor) -> Tensor:
        return weights.apply_centred(self.evidence.columns, self.labels.shape[1])[:, targets]

    def _weights(self, weighing: Weighing, targets: Tensor, slot: int, shares: Tensor, kept: Tensor) -> Weights:
        """The weights of the shortlisted candidates that are kept, each times its share."""
        rows, places = kept.nonzero().T
        positions, columns, values = self.evidence.weights(weighing, rows, places)
        rows, places = rows[positions], places[positions]
        slots = torch.full_like(rows, slot)
        return Weights(targets[rows], slots, weighing.shortlist[rows, places], columns, values * shares[rows, places])


def _eligible(weighing: Weighing, taken: Tensor) -> Tensor:
    """The shortlist's log odds, with no chance for what the data do not favour or another slot has taken."""
    is_taken = (weighing.shortlist[..., None] == taken[:, None]).any(2)
    is_doubted = weighing.log_factors < LEAST_LOG_FACTOR
    return weighing.log_odds.masked_fill(is_taken | is_doubted, -torch.inf)


def _posterior(log_odds: Tensor) -> Tensor:
    """The probability of each of some rivals, one of which at most is right. The zero is "none of them"."""
    return pad(log_odds, (0, 1)).softmax(1)[:, :-1]
