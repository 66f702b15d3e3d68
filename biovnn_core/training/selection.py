"""Which genes are features, which are targets, and which pathways join them."""

import pandas as pd

from biovnn_core.architectures.base import OUTSIDE, Blueprint
from biovnn_core.architectures.registry import ARCHITECTURES
from biovnn_core.common.errors import InputError
from biovnn_core.common.settings import Settings
from biovnn_core.data.cohort import Cohort
from biovnn_core.data.features import EXPRESSION, KINDS, features_of
from biovnn_core.reference.genes import find_gene
from biovnn_core.reference.hierarchy import ROOT, Hierarchy
from biovnn_core.training.shuffle import shuffle_hierarchy

FEWEST_PER_CLASS = 6
FEWEST_GENES = 5
MOST_PAPER_FEATURES = 10_000
SELECTIVE_RANGE = (0.05, 0.95)


def select(cohort: Cohort, settings: Settings) -> Blueprint:
    """Choose the features, targets and pathways of a network."""
    hierarchy = cohort.reference.hierarchy
    as_paper = ARCHITECTURES[settings.architecture].follows_paper
    screened = cohort.dependency.values.index
    features = [
        feature
        for kind, table in cohort.measurements.items()
        for feature in features_of(kind, KINDS[kind].choose(table.reindex(screened)))
    ]
    expressed = [feature for feature in features if feature.kind == EXPRESSION]
    wired = [feature for feature in expressed if feature.name in hierarchy.genes[ROOT]]
    if len(wired) < FEWEST_GENES:
        raise InputError(f"Only {len(wired)} expressed genes are in any pathway. Check the gene sets and names.")
    if as_paper:
        deviation = cohort.expression.loc[screened, [feature.name for feature in wired]].std()
        most_variable = set(deviation.nlargest(MOST_PAPER_FEATURES).index)
        features = [feature for feature in wired if feature.name in most_variable]
    genes, drugs = (cohort.dependency.calls.iloc[:, columns] for columns in cohort.dependency.screens())
    if as_paper and drugs.shape[1]:
        raise InputError("The paper's networks knock out genes, and cannot take drugs. Use the additive architecture.")
    targets = _gene_targets(cohort, settings, genes) if genes.shape[1] else []

    modelled = {*(feature.name for feature in features if feature.kind == EXPRESSION), *targets}
    hierarchy = hierarchy.keep(
        pathway
        for pathway, genes in hierarchy.genes.items()
        if len(genes & modelled) >= FEWEST_GENES and not (as_paper and genes.isdisjoint(targets))
    )
    if len(hierarchy) == 1:
        needs = " and a target" if as_paper else ""
        raise InputError(f"No pathway holds {FEWEST_GENES} measured genes{needs}. Choose other gene sets or targets.")
    if settings.shuffle:
        hierarchy = shuffle_hierarchy(hierarchy, modelled, share=settings.shuffle, seed=settings.seed)
    if not as_paper and (outside := {feature.name for feature in features} - hierarchy.genes[ROOT]):
        hierarchy = Hierarchy.build(
            {**hierarchy.genes, OUTSIDE: outside},
            hierarchy.relations,
            {**hierarchy.names, OUTSIDE: "Genes outside the pathways"},
        )
    lineages = sorted(cohort.lines.loc[screened, "lineage"].dropna().unique())
    targets += list(drugs.columns)
    return Blueprint(hierarchy, features, targets, [*map(cohort.dependency.genes_behind, targets)], lineages)


def describe_selection(cohort: Cohort, settings: Settings, blueprint: Blueprint) -> str:
    """What :func:`select` chose, as a sentence."""
    if isinstance(settings.targets, tuple):
        rule = "those that were named"
    elif settings.targets == "default" and not ARCHITECTURES[settings.architecture].follows_paper:
        rule = f"those with at least {FEWEST_PER_CLASS} dependent and {FEWEST_PER_CLASS} nondependent lines"
        if cohort.dependency.kind == "effect":
            rule = f"those with at least {FEWEST_PER_CLASS} dependent lines"
    elif settings.targets == "default" and cohort.reference.druggable is None:
        rule = "the selective ones, since there is no DGIdb to tell the druggable"
    else:
        rule = f"by the rule {settings.targets!r}"
    drugs = len(cohort.dependency.drugs)
    screened = cohort.dependency.values.shape[1] - drugs
    targets = [f"{len(blueprint.targets) - drugs:,} of the {screened:,} screened genes ({rule})"] if screened else []
    targets += [f"{drugs:,} {'drug' if drugs == 1 else 'drugs'}"] if drugs else []
    return (
        f"The targets are {' and '.join(targets)}. {blueprint.expressed:,} of the {cohort.expression.shape[1]:,} "
        "genes with expression are features."
    )


def _gene_targets(cohort: Cohort, settings: Settings, calls: pd.DataFrame) -> list[str]:
    genes, rule, dependent, screened = calls.columns, settings.targets, calls.sum().astype(int), calls.count()
    share = dependent / screened
    if isinstance(rule, tuple):
        return sorted({_screened(name, share) for name in rule if name not in cohort.dependency.drugs})
    if rule == "all":
        return list(genes[share.notna()])

    learnable = (dependent >= FEWEST_PER_CLASS) & (screened - dependent >= FEWEST_PER_CLASS)
    reference = cohort.reference
    if rule == "druggable" and reference.druggable is None:
        raise InputError(
            "Druggable targets need DGIdb. Give a reference folder that holds its interactions.tsv and "
            "categories.tsv, or choose the selective targets."
        )
    if rule == "default" and not ARCHITECTURES[settings.architecture].follows_paper:
        # Gene effect tells how strongly even a gene that every line needs is needed.
        chosen = dependent >= FEWEST_PER_CLASS if cohort.dependency.kind == "effect" else learnable
    elif rule == "selective" or reference.druggable is None:
        chosen = learnable & share.between(*SELECTIVE_RANGE)
    else:
        chosen = learnable & genes.isin(reference.druggable & reference.hierarchy.genes[ROOT])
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
