"""A simulated cohort on the real Reactome, with mechanisms that are known because they were planted."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from biovnn_core.data.cohort import Cohort
from biovnn_core.data.outcomes import Outcome
from biovnn_core.datasets.demo_drugs import add_drugs
from biovnn_core.datasets.demo_genotype import add_genotype
from biovnn_core.reference.genes import protein_coding
from biovnn_core.reference.hierarchy import ROOT, Hierarchy
from biovnn_core.reference.knowledge import Reference, read_reference

LINEAGES = ("Lung", "Breast", "Skin", "Bowel", "Blood", "Brain", "Ovary", "Pancreas")
FAMILIAR_TARGETS = ("ITGAV", "CDK4", "CDK6", "MDM2", "ERBB2", "EP300", "NFKB1", "EGFR")
# Targets take these in turn, after the familiar ones, which all get a pathway.
MECHANISMS = ("pathway", "lineage", "own expression", "pathway", "common essential", "none")
PROGRAMMES = 12
SCREENED_SHARE = 0.85


@dataclass(frozen=True)
class Simulation:
    """A cohort, and by target the ``mechanism`` behind its labels and, where that is one, the ``pathway``.

    With genotype the mechanism may be a kind of feature, and ``feature`` then names the gene or the trait.
    """

    cohort: Cohort
    truth: pd.DataFrame


def simulate(
    *,
    lines: int = 360,
    genes: int = 2500,
    targets: int = 60,
    seed: int = 0,
    reference: Reference | None = None,
    genotype: bool = False,
    drugs: bool = False,
) -> Simulation:
    """Simulate log2(TPM+1) and dependency probabilities. Gene names are real; nothing else is.

    A planted pathway acts through half of its genes, which share a simulated reaction with the target.
    ``genotype`` adds mutations, copy number and traits, and six targets that follow them. ``drugs`` adds
    a screen of twelve drugs. Nothing else changes.
    """
    random = np.random.default_rng(seed)
    reference = reference or read_reference()
    planted, symbols = _choose_genes(reference.hierarchy, genes, targets, random)
    ids = pd.Index([f"SIM-{number:05d}" for number in range(1, lines + 1)], name="line")
    lineage = random.integers(len(LINEAGES), size=lines)

    def normal(*shape: int) -> np.ndarray:
        return random.standard_normal(shape, np.float32)

    scores = 0.75 * normal(lines, len(symbols)) + 0.45 * normal(len(LINEAGES), len(symbols))[lineage]
    scores += normal(lines, PROGRAMMES) @ normal(PROGRAMMES, len(symbols)) * (0.45 / PROGRAMMES**0.5)
    level, spread = random.uniform(1.5, 9, len(symbols)), random.uniform(0.7, 1.3, len(symbols))
    expression = pd.DataFrame((level + spread * scores).clip(min=0).astype(np.float32), ids, symbols)

    others = random.permutation([gene for gene in symbols if gene not in planted]).tolist()
    turns = [MECHANISMS[number % len(MECHANISMS)] for number in range(targets)]
    kinds = dict.fromkeys(planted, "pathway") | dict(
        zip(others[: targets - len(planted)], [kind for kind in turns if kind != "pathway"] * 2, strict=False)
    )
    column = {gene: index for index, gene in enumerate(symbols)}
    probabilities, reactions = {}, []
    for target, kind in kinds.items():
        signal = np.zeros(lines)
        if kind == "pathway":
            members = sorted(reference.hierarchy.genes[planted[target]].intersection(column) - {target})
            drivers = random.choice(members, len(members) // 2, replace=False).tolist()
            signal = scores[:, [column[gene] for gene in drivers]] @ random.choice([-1, 1], len(drivers))
            reactions += [(gene, f"SIM-{target}", f"Simulated reaction of {target}") for gene in [target, *drivers]]
        elif kind == "lineage":
            signal = np.isin(lineage, random.choice(len(LINEAGES), 2, replace=False)).astype(float)
        elif kind == "own expression":
            signal = scores[:, column[target]]
        effect = signal / (signal.std() or 1) + 0.5 * normal(lines)
        share = 0.95 if kind == "common essential" else random.uniform(0.2, 0.45)
        probabilities[target] = 1 / (1 + np.exp(-3 * (effect - np.quantile(effect, 1 - share))))

    screens = pd.DataFrame(probabilities, ids, dtype=np.float32).iloc[: round(SCREENED_SHARE * lines)]
    screens = screens.mask(random.random(screens.shape) < 0.05 * (np.arange(len(kinds)) % 10 == 9))
    names = np.array(LINEAGES)[lineage]
    metadata = {
        "name": [f"SIM{name.upper()}{number}" for number, name in enumerate(names, 1)],
        "lineage": names,
        "disease": [f"Simulated {name.lower()} cancer" for name in names],
        "patient": [f"SIM-P{number - (number % 20 == 1)}" for number in range(lines)],
    }
    cohort = Cohort(
        expression,
        Outcome(screens.sort_index(axis="columns"), "probability"),
        pd.DataFrame(metadata, ids),
        replace(reference, reactions=pd.DataFrame(reactions, columns=reference.reactions.columns), files=[]),
        simulated=True,
    )
    truth = pd.DataFrame({"mechanism": kinds, "pathway": planted})
    if genotype:
        cohort, added = add_genotype(cohort, random)
        truth = pd.concat([truth, added])
    if drugs:
        cohort, added = add_drugs(cohort, random)
        truth = pd.concat([truth, added])
    return Simulation(cohort, truth)


def _choose_genes(
    hierarchy: Hierarchy, genes: int, targets: int, random: np.random.Generator
) -> tuple[dict[str, str], list[str]]:
    """Targets with the leaf that drives each, and all genes: those leaves whole, then others at random."""
    leaves = [
        key for key, members in hierarchy.genes.items() if not hierarchy.children[key] and 12 <= len(members) <= 40
    ]
    eligible, shuffled = set(leaves), random.permutation(leaves).tolist()
    candidates = [(gene, key) for gene in FAMILIAR_TARGETS for key in hierarchy.pathways_of(gene) if key in eligible]
    candidates += [(random.choice(sorted(hierarchy.genes[key])).item(), key) for key in shuffled]
    planted: dict[str, str] = {}
    for gene, leaf in candidates:
        if len(planted) < max(targets // 3, 1) and gene not in planted and leaf not in planted.values():
            planted[gene] = leaf
    inside = hierarchy.genes[ROOT]
    whole = [gene for leaf in planted.values() for gene in sorted(hierarchy.genes[leaf])]
    pool = [*whole, *random.permutation(sorted(inside)).tolist()[: genes * 4 // 5]]
    pool += random.permutation(sorted(set(protein_coding()) - inside)).tolist()
    return planted, sorted(list(dict.fromkeys(pool))[: max(genes, len(set(whole)))])
