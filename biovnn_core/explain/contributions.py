"""Why this line: its log-odds as a baseline, then pathways, then genes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch

from biovnn_core.model.model import Model, Profile
from biovnn_core.reference.hierarchy import ROOT, Hierarchy

BASELINE = "baseline"


@dataclass(frozen=True, eq=False)
class Explanation:
    """One prediction taken apart. The baseline and the contributions sum to its log-odds.

    The split is exact for the additive network, and by DeepLIFT's rescale rule for the paper's.

    Attributes
    ----------
    pathways
        By pathway: ``name``, the ``contribution`` of the genes that feed it directly, and its ``total`` with its
        descendants, in which a child with several parents is shared equally among them.
    links
        ``pathway_id``, ``gene`` and ``contribution``.
    """

    hierarchy: Hierarchy
    baseline: float
    pathways: pd.DataFrame
    links: pd.DataFrame

    @property
    def log_odds(self) -> float:
        """The prediction."""
        return self.baseline + float(self.pathways.at[ROOT, "total"])

    def table(self) -> pd.DataFrame:
        """The baseline, then every pathway by the size of its contribution."""
        baseline = pd.DataFrame(
            {"name": "Baseline", "contribution": self.baseline}, pd.Index([BASELINE], name="pathway_id")
        )
        ordered = self.pathways.sort_values("contribution", key=abs, ascending=False, kind="stable")
        return pd.concat([baseline, ordered[["name", "contribution"]]])

    def genes(self) -> pd.DataFrame:
        """The baseline, then every gene by the size of its contribution over all its pathways."""
        genes = self.links.groupby("gene")["contribution"].sum().sort_values(key=abs, ascending=False)
        return pd.concat([pd.Series({BASELINE: self.baseline}), genes]).rename_axis("gene").to_frame("contribution")

    def parts(self, pathway: str) -> pd.DataFrame:
        """What makes up a pathway's total, largest first: its children and its own genes, told apart by ``kind``."""
        hierarchy = self.hierarchy
        rows = [
            (child, hierarchy.names[child], "pathway", self.pathways.at[child, "total"] / len(hierarchy.parents[child]))
            for child in hierarchy.children[pathway]
        ]
        own = self.links[self.links["pathway_id"] == pathway]
        rows += [(gene, gene, "gene", value) for gene, value in zip(own["gene"], own["contribution"], strict=True)]
        parts = pd.DataFrame(rows, columns=["id", "name", "kind", "contribution"]).set_index("id")
        return parts.sort_values("contribution", key=abs, ascending=False)


def explain_prediction(model: Model, gene: str, profile: Profile) -> Explanation:
    """Explain the prediction that is shown for a line or sample; ``model.profile`` gives the ``profile``."""
    model.require_pathways()
    target, hierarchy, networks = model.target_position(gene), model.hierarchy, profile.networks
    shares = (
        torch.cat([network.link_contributions(profile.inputs, target) for network in networks]).double().mean(0).numpy()
    )
    link_pathway, link_feature = networks[0].link_pathway.numpy(), networks[0].link_feature.numpy()
    own = np.bincount(link_pathway, shares, len(hierarchy))
    totals = dict(zip(hierarchy.ids, own, strict=True))
    for parent, child in hierarchy.relations:
        totals[parent] += totals[child] / len(hierarchy.parents[child])
    ids = pd.Index(hierarchy.ids, name="pathway_id")
    return Explanation(
        hierarchy,
        float(np.mean([network.baseline(target) for network in networks])),
        pd.DataFrame(
            {"name": list(hierarchy.names.values()), "contribution": own, "total": list(totals.values())}, ids
        ),
        pd.DataFrame(
            {
                "pathway_id": ids[link_pathway],
                "gene": pd.Index(model.blueprint.genes)[link_feature],
                "contribution": shares,
            }
        ),
    )
