"""How strongly each single column, and each set of columns, explains a target beyond a background.

A candidate is a Gaussian effect on top of a Gaussian background whose overall variance is unknown, so its Bayes
factor and its posterior weights have closed forms. With ``u = Aᵀ P y`` and ``S = Aᵀ P A`` for its columns ``A``,
the background's precision ``P``, a prior variance ``v`` and ``n`` lines::

    weights          = (S + I / v)⁻¹ u
    log Bayes factor = −½ n log(1 − uᵀ weights / yᵀ P y) − ½ log det(I + v S)

The determinant is the penalty for a set's size. Both are averaged over a few values of ``v``.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from biovnn_core.numerics import ridge

# An effect's variance, as a multiple of the noise's. A set shares its variance among its columns.
COLUMN_VARIANCES = (0.015, 0.06, 0.25, 1.0)
SET_VARIANCES = (0.15, 0.6, 2.0)
# Sets are padded to the next of these widths, so that those of one width are handled together.
WIDTHS = (0, 6, 9, 13, 18, 26, 36, 50, 70, 100, 140, 200)
SHORTLISTED_COLUMNS, SHORTLISTED_SETS = 24, 8
LEAST_DEVIATION = 0.05
# Sets are weighed exactly for a target if one of their width stands this many standard deviations above chance.
NOTABLE = 3.5
# A strong cause raises every column's score too, and must not hide behind that.
MOST_INFLATION = 1.3
# One column dominates a set with this share of its log odds. Below these log odds, a set is of no interest.
DOMINANT, HOPELESS = 2 / 3, -5.0


@dataclass(frozen=True)
class Weighing:
    """The evidence on some targets, a row each. Candidates are numbered through the columns, then the sets.

    Attributes
    ----------
    scores, total, lines
        ``u`` for every column, ``yᵀ P y``, and ``n``.
    log_factors
        Every candidate's log Bayes factor, which is rough for a column that is not shortlisted.
    shortlist, log_odds
        The best candidates, and their log posterior odds against no effect.
    """

    scores: Tensor
    total: Tensor
    lines: Tensor
    log_factors: Tensor
    shortlist: Tensor
    log_odds: Tensor


@dataclass(frozen=True)
class _Batch:
    """Sets of one padded width. For each prior variance, ``rootᵀ root`` is ``(S + I / v)⁻¹``."""

    sets: Tensor
    members: Tensor
    is_real: Tensor
    root: Tensor
    penalty: Tensor
    notable: Tensor


class Evidence:
    """What all targets share on one set of training lines.

    Parameters
    ----------
    columns
        Lines × columns, centred.
    background
        ``P``, for a covariance in multiples of the noise's variance.
    members
        Sets × ``WIDTHS[-1]``: each set's columns, then -1.
    """

    def __init__(self, columns: Tensor, background: ridge.Precision, members: Tensor) -> None:
        self.columns, self.precision, self.members = columns, background, members
        self.deviation = (columns.norm(dim=0) / len(columns) ** 0.5).clamp(min=LEAST_DEVIATION)
        self.skewness = _skewness(columns)
        self.whitened = background.whiten(columns).div_(self.deviation).T.contiguous()
        self.information = self.whitened.norm(dim=1).square_().clamp_(min=1e-12)
        self.sizes, self.span = (members >= 0).sum(1), int(members.max()) + 1 if len(members) else 0
        self.batches = [
            self._batch(sets, width)
            for narrower, width in pairwise(WIDTHS)
            if len(sets := ((self.sizes > narrower) & (self.sizes <= width)).nonzero()[:, 0])
        ]

    def _batch(self, sets: Tensor, width: int) -> _Batch:
        members = self.members[sets, :width]
        is_real, whitened = members >= 0, self.whitened[members]
        overlap = (whitened @ whitened.mT).mul_(is_real[:, None] & is_real[..., None])
        variance = (overlap.new_tensor(SET_VARIANCES) / self.sizes[sets, None])[..., None, None]
        identity = torch.eye(width, device=overlap.device)
        factor = torch.linalg.cholesky(overlap[:, None] * variance + identity)
        root = torch.linalg.solve_triangular(factor, identity, upper=False) * (variance.sqrt() * is_real[:, None, None])
        # The sum of squared z-scores has the mean of the set's size, and a variance that grows with their correlation.
        information = self.information[members]
        chance = (2 * (overlap.square() / information[:, None] / information[..., None]).sum((1, 2))).sqrt()
        penalty, notable = factor.diagonal(0, 2, 3).log().sum(2), self.sizes[sets] + NOTABLE * chance
        return _Batch(sets, members.clamp(min=0), is_real.float(), root.contiguous(), penalty, notable)

    def weigh(
        self, labels: Tensor, missing: Tensor, log_prior: Tensor, least_total: Tensor | float = 1e-12
    ) -> Weighing:
        """Weigh every candidate for centred labels, lines × targets, given targets × candidates of log prior odds."""
        solved = self.precision.solve(labels, missing)
        total = torch.linalg.vecdot(labels, solved, dim=0).clamp(min=least_total)[:, None]
        lines, count = (~missing).sum(0)[:, None].clamp(min=1), len(self.information)
        # S is that of all lines, so a target with gaps has its scores scaled up to match, and its weights too.
        scores = (solved.T * self._gap_factor(lines) @ self.columns).div_(self.deviation)
        z_squared = scores.square().div_(self.information).mul_(lines / total)

        log_factors = torch.empty_like(log_prior)
        # Where the background falls short, every column scores above chance, and a set must beat that too.
        inflation = z_squared.mean(1, keepdim=True).clamp(1, MOST_INFLATION)
        self._set_factors(scores, total * inflation, lines, out=log_factors[:, count:])
        signal = COLUMN_VARIANCES[1] * self.information
        torch.addcmul(-signal.log1p() / 2, z_squared, signal / (1 + signal) / 2, out=log_factors[:, :count])
        log_odds = torch.add(log_factors[:, :count], log_prior[:, :count], out=z_squared)
        columns = log_odds.topk(min(SHORTLISTED_COLUMNS, count)).indices
        set_odds, sets = (log_factors[:, count:] + log_prior[:, count:]).topk(min(SHORTLISTED_SETS, len(self.members)))

        z = scores.gather(1, columns) * (lines / self.information[columns] / total).sqrt()
        skewness = _skewness(labels.masked_fill(missing, 0))[:, None] * self.skewness[columns] / lines.sqrt()
        factors = _mean(self._column_factors(columns, _allow_for_skewness(z, skewness) / lines, lines), 0)
        log_factors.scatter_(1, columns, factors)
        column_odds = factors + log_prior.gather(1, columns)

        # A set that rests on one or two of its columns gives way to them.
        rows, places = (set_odds > HOPELESS).nonzero().T
        chosen, members = sets[rows, places], self.members[sets[rows, places]]
        is_member = (columns[rows, :, None] == members[:, None]).any(2)
        strongest = column_odds[rows].masked_fill_(~is_member, -torch.inf).amax(1)
        pair = self._pair_factors(chosen, scores[rows[:, None], members], total[rows], lines[rows, 0])
        gives_way = (strongest > (DOMINANT * set_odds[rows, places]).clamp(min=0)) | (
            pair > log_factors[rows, count + chosen]
        )
        set_odds[rows[gives_way], places[gives_way]] = -torch.inf
        shortlist = torch.cat([columns, count + sets], dim=1)
        return Weighing(scores, total, lines, log_factors, shortlist, torch.cat([column_odds, set_odds], dim=1))

    def _gap_factor(self, lines: Tensor) -> Tensor:
        return (len(self.columns) / lines).sqrt()

    def _set_factors(self, scores: Tensor, total: Tensor, lines: Tensor, *, out: Tensor) -> None:
        """Most targets have nothing in most sets, as their columns' summed squares show at a fraction of the cost."""
        out.fill_(-torch.inf)
        by_column = scores[:, : self.span].T.contiguous()
        z_squared = by_column.square().div_(self.information[: self.span, None]).mul_((lines / total).T)
        for batch in self.batches:
            sums = embedding_bag(batch.members, z_squared, mode="sum", per_sample_weights=batch.is_real)
            rows = (sums > batch.notable[:, None]).any(0).nonzero()[:, 0]
            explained = (batch.root.flatten(1, 2) @ by_column[:, rows][batch.members]).square_()
            explained = explained.unflatten(1, (len(SET_VARIANCES), batch.root.shape[2])).sum(2).div_(total[rows].T)
            out[rows[:, None], batch.sets] = _mean(_fit(explained, lines[rows].T).sub_(batch.penalty[..., None]), 1).T

    def _column_factors(self, columns: Tensor, explained: Tensor, lines: Tensor) -> Tensor:
        """Log Bayes factors under each prior variance, which is a new first axis."""
        signal = torch.stack([variance * self.information[columns] for variance in COLUMN_VARIANCES])
        return _fit(explained * signal / (1 + signal), lines) - signal.log1p() / 2

    def _pair_factors(self, sets: Tensor, scores: Tensor, total: Tensor, lines: Tensor) -> Tensor:
        """The log Bayes factor that just two of a set's columns act, from the scores of its members."""
        members = self.members[sets]
        cosines = (scores / (self.information[members] * total).sqrt()).masked_fill_(members < 0, 0)
        best = cosines.abs().topk(2).indices
        (first, second), (one, other) = members.gather(1, best).T, cosines.gather(1, best).T
        overlap = torch.cosine_similarity(self.whitened[first], self.whitened[second])
        further = (other - overlap * one).square() / (1.001 - overlap.square()) / (1.001 - one.square())
        factors = [self._column_factors(first, one.square(), lines), self._column_factors(second, further, lines)]
        sizes = self.sizes[sets]
        return _mean(factors[0], 0) + _mean(factors[1], 0).clamp(min=0) - (sizes * (sizes - 1) / 2).log()

    def weights(self, weighing: Weighing, rows: Tensor, candidates: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The posterior weights of some candidates, each for a row of a weighing.

        Returns
        -------
        For each weight: its candidate's place in ``candidates``, its column, and its value.
        """
        count, total, lines = len(self.information), weighing.total[rows], weighing.lines[rows]
        places = (candidates < count).nonzero()[:, 0]
        columns = candidates[places]
        scores, information = weighing.scores[rows[places], columns], self.information[columns]
        factors = self._column_factors(columns, scores.square() / information / total[places, 0], lines[places, 0])
        shrinkage = torch.stack([1 / (information + 1 / variance) for variance in COLUMN_VARIANCES])
        found = [(places, columns, (factors.softmax(0) * shrinkage).sum(0) * scores)]
        for batch in self.batches:
            places, sets = (candidates[:, None] - count == batch.sets).nonzero().T
            if len(places):
                root, members = batch.root[sets], batch.members[sets]
                rotated = root @ weighing.scores[rows[places, None], members][:, None, :, None]
                factors = _fit(rotated.square().sum((2, 3)) / total[places], lines[places]) - batch.penalty[sets]
                values = ((root.mT @ rotated)[..., 0] * factors.softmax(1)[..., None]).sum(1)
                pair, member = values.nonzero().T
                found.append((places[pair], members[pair, member], values[pair, member]))
        places, columns, values = map(torch.cat, zip(*found, strict=True))
        return places, columns, values * self._gap_factor(lines[places, 0]) / self.deviation[columns]


def _fit(explained: Tensor, lines: Tensor) -> Tensor:
    """The gain in log likelihood from explaining this share of the variance."""
    return explained.clamp(max=0.999).neg_().log1p_().mul_(-lines / 2)


def _mean(log_factors: Tensor, dim: int) -> Tensor:
    return log_factors.logsumexp(dim) - math.log(log_factors.shape[dim])


def _skewness(centred: Tensor) -> Tensor:
    squares = centred.square()
    return torch.linalg.vecdot(squares, centred, dim=0) / len(centred) / squares.mean(0).clamp(min=1e-8) ** 1.5


def _allow_for_skewness(z: Tensor, skewness: Tensor) -> Tensor:
    """The square of a z-score, lessened where its null has a long tail, as a count's has (Poisson's deviance).

    Otherwise two dependent lines in a lineage of three would pass for overwhelming evidence.
    """
    excess = (z * skewness).clamp(min=0.01)
    return z.square() * 2 * ((1 + excess) * excess.log1p() - excess) / excess.square()
