"""How strongly each single column, and each set of columns, explains a target beyond a background.

A candidate is a Gaussian effect on top of a Gaussian background whose overall variance is unknown, so its Bayes
factor and its posterior weights have closed forms. With ``u = Aᵀ P y`` and ``S = Aᵀ P A`` for its columns ``A``,
the background's precision ``P``, a prior variance ``v`` and ``n`` lines::

    weights          = (S + I / v)⁻¹ u
    log Bayes factor = −½ n log(1 − uᵀ weights / yᵀ P y) − ½ log det(I + v S)

The determinant is the penalty for a set's size. Both are averaged over a few values of ``v``. Columns and labels are
whitened by ``P`` and kept as unit vectors, so all that is needed of a column and a target is their cosine.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from biovnn_core.architectures.additive.sets import Sets, gain, mean_factor
from biovnn_core.numerics import ridge
from biovnn_core.numerics.scratch import Scratch

# An effect's variance, as a multiple of the noise's.
COLUMN_VARIANCES = (0.015, 0.06, 0.25, 1.0)
SHORTLISTED_COLUMNS, SHORTLISTED_SETS = 24, 8
LEAST_DEVIATION = 0.05
# A strong cause raises every column's score too, and must not hide behind that.
MOST_INFLATION = 1.3
# One column dominates a set with this share of its log odds. Below these log odds, a set is of no interest.
DOMINANT, HOPELESS = 2 / 3, -5.0
COLUMNS_AT_ONCE, ROWS_IN_RUN = 512, 16


class Weighing(NamedTuple):
    """The evidence on some targets, a row each. Candidates are numbered through the columns, then the sets.

    Attributes
    ----------
    direction, total, lines, skewness
        The whitened labels, ``yᵀ P y``, ``n``, and the labels' skewness.
    set_factors
        Every set's log Bayes factor.
    shortlist, log_factors, log_odds
        The best columns and then the best sets, their log Bayes factors, and their log odds against no effect.
    cosines, member_cosines
        Those of the shortlisted columns, and of each shortlisted set's members.
    """

    direction: Tensor
    total: Tensor
    lines: Tensor
    skewness: Tensor
    set_factors: Tensor
    shortlist: Tensor
    log_factors: Tensor
    log_odds: Tensor
    cosines: Tensor
    member_cosines: Tensor

    def take(self, rows: Tensor) -> Weighing:
        """A copy for some of the targets."""
        return Weighing(*(field[rows] for field in self))

    def put(self, rows: Tensor, other: Weighing) -> None:
        """Replace some targets' evidence."""
        for field, new in zip(self, other, strict=True):
            field[rows] = new


class Evidence:
    """What all targets share on one set of training lines.

    Parameters
    ----------
    columns
        Lines × columns. Their means count for nothing.
    background
        ``P``, for a covariance in multiples of the noise's variance.
    members
        The sets, as :class:`Sets` takes them.
    """

    def __init__(self, columns: Tensor, background: ridge.Precision, members: Tensor) -> None:
        self.columns, self.precision = columns, background
        # With many lines this is a fit's largest table, and its rounding errors cancel in any product.
        kept_as = torch.float16 if len(columns) > ridge.MOST_ANCHORS else torch.float32
        self.directions = columns.new_empty(columns.shape[::-1], dtype=kept_as)
        self.deviation, self.skewness, self.information = columns.new_empty(3, columns.shape[1], dtype=torch.float32)
        for start in range(0, columns.shape[1], COLUMNS_AT_ONCE):
            some = slice(start, start + COLUMNS_AT_ONCE)
            centred = columns[:, some] - columns[:, some].mean(0, dtype=torch.float32)
            self.deviation[some] = (centred.norm(dim=0) / len(columns) ** 0.5).clamp(min=LEAST_DEVIATION)
            self.skewness[some] = _skewness(centred)
            whitened = background.whiten(centred)
            length = whitened.norm(dim=0).clamp(min=1e-6)
            self.directions[some] = whitened.div_(length).T
            self.information[some] = (length / self.deviation[some]).square()
        self._for_cosines, self._for_squares = Scratch(), Scratch()
        self.sets = Sets(members, self.directions, self.information)

    def weigh(
        self, labels: Tensor, missing: Tensor, log_prior: Tensor, least_total: Tensor | float = 1e-12
    ) -> Weighing:
        """Weigh every candidate for centred labels, lines × targets. Overwrites ``log_prior``, candidates × targets."""
        whitened = self.precision.whiten(self.precision.fill(labels, missing)).T
        total = whitened.square().sum(1).clamp(min=least_total)
        lines, count = (~missing).sum(0).clamp(min=1), len(self.information)
        # S is that of all lines, so a target with gaps has its cosines scaled up to match, and its weights too.
        direction = whitened * (self._gap_factor(lines) / total.sqrt())[:, None]
        all_cosines = self._cosines(direction)
        squares = torch.square(all_cosines, out=self._for_squares.table(*all_cosines.shape, like=direction))

        # Where the background falls short, every column scores above chance, and a set must beat that too.
        inflation = (squares.mean(0) * lines).clamp(1, MOST_INFLATION)
        set_factors = self.sets.log_factors(all_cosines, squares, lines, inflation)
        set_odds, sets = (set_factors + log_prior[count:].T).topk(min(SHORTLISTED_SETS, set_factors.shape[1]))
        members = self.sets.members[sets]
        member_cosines = all_cosines.T.gather(1, members.clamp(min=0).flatten(1)).view_as(members) * (members >= 0)

        # One prior variance and a normal tail are enough to draw up the shortlist.
        signal = COLUMN_VARIANCES[1] * self.information[:, None]
        rough = squares.mul_(lines).mul_(signal / (1 + signal) / 2).sub_(signal.log1p() / 2).add_(log_prior[:count])
        columns = _highest(rough, min(SHORTLISTED_COLUMNS, count))
        cosines, skewness = all_cosines.T.gather(1, columns), _skewness(labels.masked_fill(missing, 0))
        factors = self._single_factors(columns, cosines, lines, skewness)
        column_odds = factors + log_prior.T.gather(1, columns)

        # A set that rests on one or two of its columns gives way to them.
        rows, places = (set_odds > HOPELESS).nonzero().T
        is_member = (columns[rows, :, None] == members[rows, places, None]).any(2)
        strongest = column_odds[rows].masked_fill_(~is_member, -torch.inf).amax(1)
        pair = self._pair_factors(sets[rows, places], member_cosines[rows, places], lines[rows])
        gives_way = (strongest > (DOMINANT * set_odds[rows, places]).clamp(min=0)) | (
            pair > set_factors[rows, sets[rows, places]]
        )
        set_odds[rows[gives_way], places[gives_way]] = -torch.inf
        listed = [(columns, count + sets), (factors, set_factors.gather(1, sets)), (column_odds, set_odds)]
        shortlist, factors, log_odds = (torch.cat(halves, dim=1) for halves in listed)
        return Weighing(
            direction, total, lines, skewness, set_factors, shortlist, factors, log_odds, cosines, member_cosines
        )

    def log_factors(self, weighing: Weighing, shortlist: Tensor) -> Tensor:
        """What a weighing says of the candidates that another one has shortlisted."""
        columns, sets = shortlist.tensor_split([weighing.cosines.shape[1]], dim=1)
        cosines = torch.stack(
            [torch.linalg.vecdot(self.directions[each].float(), weighing.direction) for each in columns.T], 1
        )
        factors = self._single_factors(columns, cosines, weighing.lines, weighing.skewness)
        return torch.cat([factors, weighing.set_factors.gather(1, sets - len(self.information))], dim=1)

    def weights(self, weighing: Weighing, rows: Tensor, places: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The posterior weights of the candidates at some rows and places of a weighing's shortlist.

        Returns
        -------
        For each weight: its candidate's position in ``rows``, its column, and its value.
        """
        candidates, lines, first_set = weighing.shortlist[rows, places], weighing.lines[rows], weighing.cosines.shape[1]
        single, several = (places < first_set).nonzero()[:, 0], (places >= first_set).nonzero()[:, 0]

        columns, cosines = candidates[single], weighing.cosines[rows[single], places[single]]
        signal = self._signal(columns)
        shares = self._column_factors(columns, cosines.square(), lines[single]).softmax(0)
        single_slopes = (shares * signal / (1 + signal)).sum(0) * cosines

        sets = candidates[several] - len(self.information)
        cosines = weighing.member_cosines[rows[several], places[several] - first_set]
        slopes = self.sets.slopes(sets, cosines, lines[several])
        pair, member = slopes.nonzero().T

        positions, columns = (
            torch.cat([single, several[pair]]),
            torch.cat([columns, self.sets.members[sets[pair], member]]),
        )
        size = (weighing.total[rows[positions]] / self.information[columns]).sqrt() / self.deviation[columns]
        return (
            positions,
            columns,
            torch.cat([single_slopes, slopes[pair, member]]) * size * self._gap_factor(lines[positions]),
        )

    def _gap_factor(self, lines: Tensor) -> Tensor:
        return (len(self.columns) / lines).sqrt()

    def _cosines(self, direction: Tensor) -> Tensor:
        """Columns × targets."""
        cosines = self._for_cosines.table(len(self.directions), len(direction), like=direction)
        step = len(cosines) if self.directions.dtype == direction.dtype else COLUMNS_AT_ONCE
        for some, out in zip(self.directions.split(step), cosines.split(step), strict=True):
            torch.mm(some.float(), direction.T, out=out)
        return cosines

    def _signal(self, columns: Tensor) -> Tensor:
        """``v S`` under each prior variance, which is a new first axis."""
        return torch.stack([variance * self.information[columns] for variance in COLUMN_VARIANCES])

    def _column_factors(self, columns: Tensor, explained: Tensor, lines: Tensor) -> Tensor:
        signal = self._signal(columns)
        return gain(explained * signal / (1 + signal), lines) - signal.log1p() / 2

    def _single_factors(self, columns: Tensor, cosines: Tensor, lines: Tensor, skewness: Tensor) -> Tensor:
        """The log Bayes factors of a few columns for each target."""
        lines = lines[:, None]
        squares = _allow_for_skewness(cosines * lines.sqrt(), skewness[:, None] * self.skewness[columns] / lines.sqrt())
        return mean_factor(self._column_factors(columns, squares / lines, lines), 0)

    def _pair_factors(self, sets: Tensor, cosines: Tensor, lines: Tensor) -> Tensor:
        """The log Bayes factor that just two of a set's columns act, from the cosines of its members."""
        best = cosines.abs().topk(2).indices
        (first, second), (one, other) = self.sets.members[sets].gather(1, best).T, cosines.gather(1, best).T
        overlap = torch.linalg.vecdot(self.directions[first].float(), self.directions[second].float())
        further = (other - overlap * one).square() / (1.001 - overlap.square()) / (1.001 - one.square())
        factors = [self._column_factors(first, one.square(), lines), self._column_factors(second, further, lines)]
        sizes = self.sets.sizes[sets]
        return mean_factor(factors[0], 0) + mean_factor(factors[1], 0).clamp(min=0) - (sizes * (sizes - 1) / 2).log()


def _highest(values: Tensor, count: int) -> Tensor:
    """Columns × ``count``: the rows of each column's highest values, which lie in its highest runs of rows.

    Looking only there is several times quicker than ``topk`` down all rows.
    """
    whole = len(values) - len(values) % ROWS_IN_RUN
    peaks = values[:whole].unflatten(0, (whole // ROWS_IN_RUN, ROWS_IN_RUN)).amax(1).T.contiguous()
    starts = ROWS_IN_RUN * peaks.topk(min(count, peaks.shape[1]), sorted=False).indices
    rest = torch.arange(whole, len(values), device=values.device).expand(len(starts), -1)
    rows = torch.cat([(starts[..., None] + torch.arange(ROWS_IN_RUN, device=values.device)).flatten(1), rest], dim=1)
    return rows.gather(1, values.T.gather(1, rows).topk(count).indices)


def _skewness(centred: Tensor) -> Tensor:
    squares = centred.square()
    return torch.linalg.vecdot(squares, centred, dim=0) / len(centred) / squares.mean(0).clamp(min=1e-8) ** 1.5


def _allow_for_skewness(z: Tensor, skewness: Tensor) -> Tensor:
    """The square of a z-score, lessened where its null has a long tail, as a count's has (Poisson's deviance).

    Otherwise two dependent lines in a lineage of three would pass for overwhelming evidence.
    """
    excess = (z * skewness).clamp(min=0.01)
    return z.square() * 2 * ((1 + excess) * excess.log1p() - excess) / excess.square()
