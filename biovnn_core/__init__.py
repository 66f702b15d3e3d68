"""Predict and explain cancer gene dependencies with a network wired like Reactome.

>>> import biovnn_core as biovnn
>>> model = biovnn.train(biovnn.read_cohort("expression.csv", "dependency.csv"))
>>> model.predict("my_samples.csv")
"""

from importlib import import_module
from typing import Any

# Imported on first use, so that the command line's help does not wait for torch.
_HOMES = {
    "common.errors": ["InputError"],
    "common.settings": ["Settings"],
    "model.model": ["Model"],
    "storage.store": ["load", "save"],
    "data.cohort": ["read_cohort"],
    "datasets.demo": ["simulate"],
    "reference.knowledge": ["read_reference"],
    "training.pipeline": ["train"],
    "explain.contributions": ["explain_prediction"],
    "explain.controls": ["compare_folds", "fold_scores", "later_release"],
    "explain.dense": ["gene_clusters", "weight_distribution"],
    "explain.features": ["expression_against_dependency", "feature_importance"],
    "explain.groups": ["compare_group"],
    "explain.lines": ["line_predictions", "lines_to_test", "ranked_dependencies"],
    "explain.neighbours": ["nearest_lines", "resemblance"],
    "explain.pathways": ["rank_pathways"],
    "explain.reactions": ["candidate_partners", "partner_tests", "pathway_importance", "reaction_scan"],
    "explain.separation": ["separation", "separation_scan"],
    "explain.states": ["line_states", "pathway_states", "state_map"],
    "figures.reports": ["gene_report", "sample_report"],
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
