"""The random-groups control: the same shape and sparsity, with the biology taken out."""

from collections import defaultdict

import numpy as np

from biovnn_core.reference.hierarchy import ROOT, Hierarchy


def shuffle_hierarchy(hierarchy: Hierarchy, modelled: set[str], *, share: float, seed: int) -> Hierarchy:
    """Redraw a share of the gene memberships, and swap a share of the pathways with others of their level.

    Each pathway keeps its number of own genes and of children, so the network keeps its size.
    """
    random = np.random.default_rng(seed)
    pool = np.array(sorted(hierarchy.genes[ROOT] & modelled))
    genes = {}
    for pathway, direct in hierarchy.direct_genes.items():
        members = np.array(sorted(direct & modelled), dtype=pool.dtype)
        kept = members[random.random(len(members)) >= share]
        drawn = pool[random.choice(len(pool), len(members), replace=False)]
        genes[pathway] = [*kept.tolist(), *drawn[~np.isin(drawn, kept)][: len(members) - len(kept)].tolist()]

    moving = defaultdict(list)
    for pathway, level in hierarchy.level.items():
        if random.random() < share:
            moving[level].append(pathway)
    swap = {
        old: new
        for group in moving.values()
        for old, new in zip(group, random.permutation(group).tolist(), strict=True)
    }
    relations = [(parent, swap.get(child, child)) for parent, child in hierarchy.relations]
    # The ids and names must not pass for Reactome's.
    label = {pathway: f"random-{number}" for number, pathway in enumerate(hierarchy.ids[:-1], 1)} | {ROOT: ROOT}
    return Hierarchy.build(
        {label[pathway]: members for pathway, members in genes.items()},
        [(label[parent], label[child]) for parent, child in relations],
        {name: name.replace("random-", "Random group ") for name in label.values()},
    )
