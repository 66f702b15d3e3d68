"""One line's or sample's dependencies and the reasons for them: the body of two pages."""

from functools import partial
from urllib.parse import quote, unquote

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from biovnn_core import views
from biovnn_core.figures.chart import Chart
from biovnn_core.model.model import Model, Profile
from biovnn_core.model.preprocessing import Samples

from ui import address, parts, pickers, tables, what_if
from ui.messages import explained

PREDICTION = ["gene", "predicted", "spread", "typical", "excess", "measured"]
VALUES = ["gene", "predicted", "value", "low", "high", "typical_value", "excess", "measured"]
ABOUT = ["caveat", "auroc", "pearson_r", "predictable", "common_essential", "drugs", "target_genes"]
WHY = parts.Link(lambda gene: address.go(gene=gene, within=None), "Click a name to see why.")


def show(
    model: Model, name: str, controls: DeltaGenerator, buttons: DeltaGenerator, samples: Samples | None = None
) -> None:
    """Draw a line, or one of ``samples``. Its pickers go in ``controls``, and its report in ``buttons``."""
    profile, gene_box = model.profile(name, samples), controls.container()
    with controls:
        drugs = pickers.screen(model)
        druggable = bool(model.druggable) and not drugs and address.switch("Druggable only", "druggable")
        is_supposing = address.switch("What if…", "what_if", help="Set a mutation or a loss by hand, or take one away.")
    ranking = views.samples.ranking(model, profile, druggable=druggable, drugs=drugs)
    with gene_box:
        gene = pickers.gene(model, default=ranking.table.index[0])
    with buttons:
        report = partial(views.reports.sample_report, model, name, samples, gene=gene, druggable=druggable)
        tables.report(profile.name, report, model.provenance)
    if is_supposing:
        what_if.show(model, profile)
    pickers.verdict(model, gene)
    left, right = st.columns([2, 3], gap="medium")
    with left:
        parts.show(model, ranking, "ranking", WHY)
    with right, explained():
        _why(model, profile, gene)
    columns = [*(VALUES if model.has_values[ranking.table.index[0]] else PREDICTION), *ABOUT]
    parts.rows(model, ranking, "ranked", WHY, [name for name in columns if not drugs or name != "common_essential"])
    if samples is not None:
        parts.show(
            model, views.samples.nearest(model, profile, [gene, *ranking.table.index[:5]]), "nearest", parts.LINE
        )


def _why(model: Model, profile: Profile, gene: str) -> None:
    """The address holds the bars that were opened, between slashes, so that Up returns the way the user came."""

    def steps(within: str) -> list[str]:
        return [unquote(step) for step in within.split("/") if step]

    def find(within: str) -> str:
        charts[within] = views.samples.why(model, profile, gene, steps(within))
        return within

    def open_part(part: str) -> None:
        if part.startswith("/"):
            address.go(within=f"{within}/{quote(part[1:], safe=':')}".lstrip("/"))
        parts.FEATURE.open(part)

    charts: dict[str, Chart] = {}
    within = address.resolve("within", find, "", lambda _: "the whole prediction") if address.get("within") else ""
    link = parts.Link(open_part, "Click a bar marked › to open it, down to its genes.")
    parts.show(model, charts.get(within) or views.samples.why(model, profile, gene), "why", link)
    if within:
        with st.container(horizontal=True):
            up = partial(address.put, within=within.rpartition("/")[0] or None)
            st.button("Up one level", icon=":material/arrow_upward:", on_click=up)
            st.button("Back to the top", on_click=partial(address.put, within=None))
