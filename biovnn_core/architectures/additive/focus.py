"""Find the one gene or pathway, if any, that explains a target beyond the broad trend.

Each candidate is a Gaussian effect on top of ridge regression's background, so its Bayes factor and its
posterior weights have closed forms. With ``u = Aᵀ P y`` and ``S = Aᵀ P A`` for its activations ``A``, the
background's precision ``P`` and a prior variance ``v``::

    weights          = (S + I / v)⁻¹ u
    log Bayes factor = ½ uᵀ weights − ½ log det(I + v S)

The determinant charges a pathway for its size. Candidates are averaged by their posterior probabilities, so
weak evidence changes little.
"""

from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor
from torch.nn.functional import pad

from biovnn_core.architectures.additive import priors as odds
from biovnn_core.architectures.additive.network import FOCUS_GENES, FOCUS_LINKS, AdditiveNetwork, Focus
from biovnn_core.architectures.additive.priors import Priors

# An effect's variance, as a multiple of the noise's.
GENE_VARIANCES = (0.015, 0.06, 0.25)
PATHWAY_VARIANCES = (0.08, 0.5, 3.0)
# Pathways are padded to the next of these widths, so that those of one width are handled together.
WIDTHS = (2, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, FOCUS_LINKS)
BEST_PATHWAYS = 3
LEAST_DEVIATION = 0.05
CHUNK = 256


@dataclass(frozen=True)
class _Group:
    """Pathways of one padded width, in the eigenvectors of their ``S``."""

    pathways: Tensor
    links: Tensor
    features: Tensor
    rotation: Tensor
    shrinkage: Tensor
    charge: Tensor


class FocusSearch:
    """What all targets share on one set of training lines.

    Parameters
    ----------
    activations
        Training lines × features.
    factor, noise
        The Cholesky factor of the background's covariance, and the noise variance (ridge penalty) inside it.
    """

    def __init__(
        self, network: AdditiveNetwork, priors: Priors, activations: Tensor, factor: Tensor, noise: float
    ) -> None:
        self.priors = priors
        self.deviation = (activations.norm(dim=0) / len(activations) ** 0.5).clamp(min=LEAST_DEVIATION)
        self.activations = activations
        whitened = torch.linalg.solve_triangular(factor, activations, upper=False).div_(self.deviation).T.contiguous()
        variance = noise * activations.new_tensor(GENE_VARIANCES)[:, None]
        information = variance * whitened.norm(dim=1).square()
        self.shrinkage, self.charge = variance / (1 + information), information.log1p() / 2

        sizes = network.link_pathway.bincount(minlength=len(network.blueprint.hierarchy))
        starts = sizes.cumsum(0) - sizes
        self.groups = []
        for narrower, width in pairwise(WIDTHS):
            pathways = ((sizes > narrower) & (sizes <= width)).nonzero()[:, 0]
            if not len(pathways):
                continue
            offsets = torch.arange(width, device=sizes.device)
            real = offsets < sizes[pathways, None]
            links = (starts[pathways, None] + offsets) * real
            features = network.link_feature[links]
            members = whitened[features]
            overlap = members @ members.mT * (real[:, None] & real[..., None])
            values, rotation = torch.linalg.eigh(overlap.double())
            variance = noise * activations.new_tensor(PATHWAY_VARIANCES)[:, None] / sizes[pathways, None, None]
            information = variance * values.float().clamp(min=0)[:, None]
            shrinkage, charge = variance / (1 + information), information.log1p().sum(2, keepdim=True) / 2
            self.groups.append(_Group(pathways, links, features, rotation.float() * real[..., None], shrinkage, charge))

    def search(self, labels: Tensor, weights: Tensor) -> Focus:
        """The posterior mean effect for each target, from its centred labels and their ridge weights."""
        spread = (torch.linalg.vecdot(labels, weights, dim=0) / weights.count_nonzero(0)).nan_to_num().sqrt()
        weights = weights / spread.clamp(min=1e-6)
        chunks = [self._search(weights[:, at : at + CHUNK], at) for at in range(0, len(spread), CHUNK)]
        genes, gene_weights, links, link_weights = map(torch.cat, zip(*chunks, strict=True))
        return Focus(genes, gene_weights * spread[:, None], links, link_weights * spread[:, None])

    def _search(self, weights: Tensor, first: int) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        device, targets = weights.device, weights.shape[1]
        gene_prior, pathway_prior = (
            torch.from_numpy(prior[first : first + targets].toarray()).to(device).add_(flat / prior.shape[1]).log_()
            for prior, flat in ((self.priors.genes, odds.ANY_GENE), (self.priors.pathways, odds.ANY_PATHWAY))
        )
        evidence = (self.activations.T @ weights).div_(self.deviation[:, None])

        # The middle variance shortlists the genes; the others hold next to none of the posterior.
        rough = torch.addcmul(gene_prior - self.charge[1], evidence.T.square(), self.shrinkage[1] / 2)
        genes = rough.topk(min(FOCUS_GENES, len(evidence)), dim=1).indices
        shortlisted, shrinkage = evidence.T.gather(1, genes), self.shrinkage[:, genes]
        factors = shrinkage * shortlisted.square() / 2 - self.charge[:, genes]
        gene_odds = _average(factors, 0) + gene_prior.gather(1, genes)
        gene_weights = (factors.softmax(0) * shrinkage).sum(0) * shortlisted / self.deviation[genes]

        pathway_odds = torch.full_like(pathway_prior, -torch.inf)
        for group in self.groups:
            rotated = group.rotation.mT @ evidence[group.features]
            pathway_odds[:, group.pathways] = _average(group.shrinkage @ rotated.square_() / 2 - group.charge, 1).T
        # The zero is "no focused effect".
        posterior = pad(torch.cat([gene_odds, pathway_odds + pathway_prior], dim=1), (0, 1)).softmax(1)
        gene_share, pathway_share = posterior[:, : genes.shape[1]], posterior[:, genes.shape[1] : -1]
        room = (0, FOCUS_GENES - genes.shape[1])
        return pad(genes, room), pad(gene_weights * gene_share, room), *self._links(evidence, pathway_share)

    def _links(self, evidence: Tensor, pathway_share: Tensor) -> tuple[Tensor, Tensor]:
        """The largest link weights of each target's most probable pathways."""
        share, best = pathway_share.topk(min(BEST_PATHWAYS, pathway_share.shape[1]), dim=1)
        links, weights = best.new_zeros(*best.shape, FOCUS_LINKS), share.new_zeros(*best.shape, FOCUS_LINKS)
        for group in self.groups:
            target, slot, member = (best[..., None] == group.pathways).nonzero().T
            features, rotation, shrinkage = (group.features[member], group.rotation[member], group.shrinkage[member])
            rotated = rotation.mT @ evidence[features, target[:, None], None]
            factors = shrinkage @ rotated.square() / 2 - group.charge[member]
            effect = (rotation @ (shrinkage.mT @ factors.softmax(1) * rotated))[..., 0] / self.deviation[features]
            links[target, slot, : features.shape[1]] = group.links[member]
            weights[target, slot, : features.shape[1]] = effect * share[target, slot, None]
        largest = weights.flatten(1).abs().topk(FOCUS_LINKS, dim=1).indices
        return links.flatten(1).gather(1, largest), weights.flatten(1).gather(1, largest)


def _average(log_factors: Tensor, dim: int) -> Tensor:
    return log_factors.logsumexp(dim) - log_factors.new_tensor(log_factors.shape[dim]).log()
