"""Which genes are features, which are targets, and which pathways join them."""

import pandas as pd

from biovnn_core.architectures.base import Blueprint
from biovnn_core.common.errors import InputError
from biovnn_core.common.settings import Settings
from biovnn_core.data.cohort import Cohort
from biovnn_core.reference.genes import find_gene
from biovnn_core.reference.hierarchy import ROOT, Hierarchy
from biovnn_core.training.shuffle import shuffle_hierarchy

OUTSIDE = "outside"
FEWEST_PER_CLASS = 6
FEWEST_GENES = 5
SELECTIVE_RANGE = (0.05, 0.95)


def select(cohort: Cohort, settings: Settings) -> Blueprint:
    """Choose the features, targets and pathways of a network."""
    hierarchy = cohort.reference.hierarchy
    additive = settings.architecture == "additive"
    features = _expressed(cohort.expression.loc[cohort.dependency.values.index])
    wired = [gene for gene in features if gene in hierarchy.genes[ROOT]]
    if len(wired) < FEWEST_GENES:
        raise InputError(f"Only {len(wired)} expressed genes are in any pathway. Check the gene sets and names.")
    features = features if additive else wired
    targets = _targets(cohort, settings)

    modelled = {*features, *targets}
    hierarchy = hierarchy.keep(
        pathway
        for pathway, genes in hierarchy.genes.items()
        if len(genes & modelled) >= FEWEST_GENES and (additive or not genes.isdisjoint(targets))
    )
    if len(hierarchy) == 1:
        needs = "" if additive else " and a target"
        raise InputError(f"No pathway holds {FEWEST_GENES} measured genes{needs}. Choose other gene sets or targets.")
    if settings.shuffle:
        hierarchy = shuffle_hierarchy(hierarchy, modelled, share=settings.shuffle, seed=settings.seed)
    if additive and (outside := set(features) - hierarchy.genes[ROOT]):
        hierarchy = Hierarchy.build(
            {**hierarchy.genes, OUTSIDE: outside},
            hierarchy.relations,
            {**hierarchy.names, OUTSIDE: "Genes outside the pathways"},
        )
    return Blueprint(hierarchy, features, targets)


def has_both_classes(probabilities: pd.DataFrame) -> pd.Series:
    """Whether each gene has enough dependent and nondependent lines to learn from."""
    return ((probabilities >= 0.5).sum() >= FEWEST_PER_CLASS) & ((probabilities < 0.5).sum() >= FEWEST_PER_CLASS)


def _expressed(expression: pd.DataFrame) -> list[str]:
    """Genes that vary and, where the values look like log2(TPM+1), pass 1 in at least 1% of lines."""
    lowest, highest = expression.min(), expression.max()
    keep = highest > lowest
    # log2(TPM+1) starts at 0, and a line's TPMs sum to a million at most. Other logarithms do not reach 12.
    if (
        0 <= lowest.min() < 1
        and 12 < highest.max() <= 20
        and (2 ** expression.head(50) - 1).sum(axis=1).median() < 1.2e6
    ):
        keep &= (expression > 1).mean() >= 0.01
    return list(expression.columns[keep])


def _targets(cohort: Cohort, settings: Settings) -> list[str]:
    probabilities = cohort.dependency.probabilities
    genes, rule = probabilities.columns, settings.targets
    share = (probabilities >= 0.5).sum() / probabilities.count()
    if isinstance(rule, tuple):
        return sorted({_screened(name, share) for name in rule})
    if rule == "all":
        return list(genes[share.notna()])

    learnable = has_both_classes(probabilities)
    chosen = selective = learnable & share.between(*SELECTIVE_RANGE)
    reference = cohort.reference
    if rule != "selective" and reference.druggable is not None:
        chosen = learnable & genes.isin(reference.druggable & reference.hierarchy.genes[ROOT])
        if rule == "default" and settings.architecture == "additive":
            chosen |= selective
    if not chosen.any():
        raise InputError(
            f"No gene qualifies as a target: the rule {rule!r} needs at least {FEWEST_PER_CLASS} dependent and "
            f"{FEWEST_PER_CLASS} nondependent lines. Add lines, or name the targets."
        )
    return list(genes[chosen])


def _screened(name: str, share: pd.Series) -> str:
    gene = find_gene(name, share.index)
    if pd.isna(share[gene]):
        raise InputError(f"{gene} cannot be a target: no line with expression has a value for it.")
    return gene
