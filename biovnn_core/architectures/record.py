"""Everything that the rest of the product knows about an architecture. Reading a record does not import torch."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from biovnn_core.architectures.base import Fit, Network

Explanation = Literal["drivers", "pathways", "link weights", "first layer", "clusters"]


@dataclass(frozen=True)
class Architecture:
    """One way to predict.

    Attributes
    ----------
    title
        What to offer it as.
    network_name, fit_name
        Where its :class:`Network` and its :data:`Fit` function are, as ``module:name``.
    explains
        What it can be asked about its predictions.
    takes_ranks
        Its inputs are percentiles within each sample, not values in the training unit.
    refits
        New samples go to one more network, fitted on all screened lines, and not to the folds' ensemble.
    follows_paper
        Features, pathways and default targets are limited as in the paper, and labels are 0 or 1.
    folds_side_by_side
        A fit has no epochs to report, so several may run at once.
    inner_folds
        How its training lines are split for fitting. 1 sets a fifth aside.
    """

    title: str
    network_name: str
    fit_name: str
    explains: tuple[Explanation, ...]
    takes_ranks: bool = False
    refits: bool = False
    follows_paper: bool = False
    is_control: bool = False
    folds_side_by_side: bool = False
    inner_folds: int = 1

    @property
    def network(self) -> type[Network]:
        """Its class of network."""
        return resolve_name(self.network_name)

    @property
    def fit(self) -> Fit:
        """The function that fits one."""
        return resolve_name(self.fit_name)
