"""What the fully connected control learnt (the paper's section 3.1)."""

import numpy as np
import pandas as pd

from biovnn_core.architectures.paper.dense import DenseNetwork
from biovnn_core.architectures.paper.network import PaperNetwork
from biovnn_core.common.errors import InputError
from biovnn_core.model.model import Model
from biovnn_core.numerics.statistics import FDR, q_values
from biovnn_core.reference.membership import membership

BINS = 80
COMPONENTS = 50


def weight_distribution(*models: Model) -> pd.DataFrame:
    """A histogram of each model's first-layer weights on expression: ``model``, ``weight`` and ``density``."""
    weights = {model.name: _first_layer(model).ravel() for model in models}
    reach = max(np.quantile(np.abs(values), 0.999) for values in weights.values())
    edges = np.linspace(-reach, reach, BINS + 1)
    return pd.concat(
        pd.DataFrame(
            {
                "model": name,
                "weight": (edges[1:] + edges[:-1]) / 2,
                "density": np.histogram(values, edges, density=True)[0],
            }
        )
        for name, values in weights.items()
    ).reset_index(drop=True)


def gene_clusters(model: Model) -> pd.DataFrame:
    """Group genes by their dense weights, as many groups as there are leaves, and match each to a pathway.

    Returns
    -------
    By cluster: its ``size``, its best ``pathway_id`` and ``name``, their ``overlap``, the hypergeometric ``q`` over
    all pairs, whether that is ``significant``, and whether a random group of the same size is (``by_chance``).
    """
    from scipy.stats import hypergeom
    from sklearn.cluster import KMeans
    from sklearn.decomposition import PCA

    if "clusters" not in model.architecture.explains:
        raise InputError(f"{model.name} is not a dense control. Train one with --architecture dense.")
    hierarchy, weights = model.hierarchy, _first_layer(model).T
    count = min(sum(not children for children in hierarchy.children.values()), len(weights) // 2)
    compressed = PCA(min(COMPONENTS, *weights.shape), random_state=0).fit_transform(weights)
    clusters = KMeans(count, random_state=0).fit_predict(compressed)
    members = membership(list(hierarchy.genes.values()), model.blueprint.genes)

    def match(labels: np.ndarray) -> pd.DataFrame:
        overlap = (members @ np.eye(count, dtype=np.float32)[labels]).T.astype(int)
        sizes = np.bincount(labels, minlength=count)
        cluster, pathway = np.nonzero(overlap > 1)
        p = np.ones(overlap.shape)
        p[cluster, pathway] = hypergeom.sf(
            overlap[cluster, pathway] - 1, len(labels), np.diff(members.indptr)[pathway], sizes[cluster]
        )
        rows, best = np.arange(count), p.argmin(axis=1)
        q = q_values(p.ravel()).reshape(p.shape)[rows, best]
        return pd.DataFrame(
            {"size": sizes, "pathway_id": np.array(hierarchy.ids)[best], "overlap": overlap[rows, best], "q": q}
        )

    table, chance = match(clusters), match(np.random.default_rng(0).permutation(clusters))
    table.insert(2, "name", table["pathway_id"].map(hierarchy.names))
    return (
        table.assign(significant=table["q"] < FDR, by_chance=chance["q"] < FDR).rename_axis("cluster").sort_values("q")
    )


def _first_layer(model: Model) -> np.ndarray:
    network = model.networks[0]
    if not isinstance(network, DenseNetwork | PaperNetwork):
        raise InputError(
            f"{model.name} is additive. Weight distributions compare the paper's network with its dense control."
        )
    return network.input_weights().numpy()
