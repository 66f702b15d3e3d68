"""A model beside its controls, or beside another architecture."""

import pandas as pd
import streamlit as st

from biovnn_core.common.errors import InputError
from biovnn_core.explain import controls, dense
from biovnn_core.explain.cache import cached
from biovnn_core.figures import performance
from biovnn_core.model.model import Model
from biovnn_core.storage import store

from ui import address, charts, models, stored, tables
from ui.messages import explained, plain

_own_scores, _gene_clusters = cached(controls.fold_scores), cached(dense.gene_clusters)


def show(model: Model) -> None:
    """The Controls view."""
    groups = _rivals(model)
    if not groups:
        raise InputError(
            "No other model can be compared with this one. Train one from the same files and with as many folds, but "
            "with another architecture or a random share of the wiring."
        )
    chosen = next(iter(groups))
    if len(groups) > 1:
        chosen = address.pick("Compare with", "other", list(groups), name=lambda key: ", ".join(groups[key]), width=500)
    compared = [model, *filter(None, map(_load, groups[chosen]))]
    if len(compared) > 1:
        _show_scores(compared)
        _show_weights(compared)


def _rivals(model: Model) -> dict[str, list[str]]:
    """The models that may have its lines, likeliest first. Those with the same targets go under their first's name."""
    ours, by_split = model.manifest, dict[str, list[str]]()
    stored_models, files = store.catalogue()[0], set(ours.inputs.values())
    for name, other in sorted(
        stored_models.items(),
        key=lambda item: (
            item[1].split != ours.split,
            -len(files.intersection(item[1].inputs.values())),
            item[1].settings.folds != ours.settings.folds,
        ),
    ):
        is_cross_validated_alike = (other.settings.folds > 1) == (ours.settings.folds > 1)
        if name != model.name and is_cross_validated_alike and other.simulated == ours.simulated:
            by_split.setdefault(other.split, []).append(name)
    return {names[0]: names for names in by_split.values()}


def _load(name: str) -> Model | None:
    with stored.refusals():
        return models.named(name)
    stored.delete_button(name, f"Delete the unreadable model {name}")
    return None


def _show_scores(compared: list[Model]) -> None:
    model, *others = compared
    calls, source = controls.shared_calls(model, others), model.provenance
    folds = pd.concat(
        _own_scores(each) if calls.equals(each.measured.calls) else controls.fold_scores(each, calls)
        for each in compared
    )
    order = ["model", "parameters", *(column for score in controls.SCORES for column in (score, f"{score}_p"))]
    tables.show(controls.compare_folds(folds), source, title="Controls", key="controls", columns=order)
    st.caption(plain(" ".join(controls.caveats(compared, calls))))
    if len(model.networks) == 1:
        return
    drawn = {score: folds.dropna(subset=score) for score in ("per_gene_auroc", "pooled_auroc", "drug_auroc")}
    drawn |= {"parameters": folds.dropna(subset="parameters")}
    if not folds["capped"].any():
        drawn["epochs"] = folds.dropna(subset="epochs")
    scores = [score for score, rows in drawn.items() if rows["model"].nunique() > 1]
    for score, slot in zip(scores, (slot for _ in scores for slot in st.columns(2)), strict=False):
        with slot:
            charts.show(performance.fold_chart(drawn[score], score), source, key=score)


def _show_weights(compared: list[Model]) -> None:
    trained = [each for each in compared if "first layer" in each.architecture.explains]
    if control := next((each for each in trained if "clusters" in each.architecture.explains), None):
        weights = performance.weight_chart(dense.weight_distribution(*trained))
        charts.show(weights, compared[0].provenance, key="weights")
        with explained(), st.spinner("Clustering the dense network's weights…"):
            charts.show(performance.cluster_chart(_gene_clusters(control)), control.provenance, key="clusters")
