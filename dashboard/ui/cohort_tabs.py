"""The tabs of My samples that are about the samples together."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from biovnn_core import views
from biovnn_core.common.errors import InputError
from biovnn_core.explain.cohorts import FEWEST_SAMPLES, PredictedCohort
from biovnn_core.explain.lines import UNKNOWN
from biovnn_core.explain.own_screens import OwnScreen

from ui import address, charts, cohort_files, parts, pickers, profiles, tables
from ui.cohort_files import remembered
from ui.messages import explained, plain

REST, MOST_TRACKS = "rest", 6
SAMPLE = parts.Link(lambda name: address.go(tab="sample", sample=name, gene=None), "Click a sample to open it.")
WHY = parts.Link(lambda gene: address.go(tab="sample", gene=gene), profiles.WHY.hint)
TARGET = parts.Link(lambda name: address.go(tab="groups", gene=name), "Click a target to see it by group.")


def overview(cohort: PredictedCohort) -> None:
    """The heat map, the map among the cell lines, and what the samples share."""
    model, titles = cohort.model, list(cohort.groups)
    cohort.require_several()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if titles:
            st.session_state["pick_tracks"] = _tracks(cohort)
            st.multiselect(
                "Annotations to show. The first colours the map",
                titles,
                key="pick_tracks",
                max_selections=MOST_TRACKS,
                on_change=lambda: address.put(tracks="\n" + "\n".join(st.session_state["pick_tracks"])),
            )
        drugs = pickers.screen(cohort.model)
    tracks = _tracks(cohort)
    with explained():
        parts.show(model, views.cohorts.heat_map(cohort, tracks, drugs=drugs), "heat_map", TARGET)
    left, right = st.columns([3, 2], gap="medium")
    with left:
        colour = next(iter(tracks), None)
        parts.show(model, remembered("map", partial(views.cohorts.sample_map, cohort, colour), colour), "map", SAMPLE)
    with right:
        parts.show(model, views.cohorts.shared(cohort, drugs=drugs), "shared", TARGET)


def groups(cohort: PredictedCohort) -> None:
    """One group against another, and one target by group."""
    model = cohort.model
    if cohort.groups.columns.empty:
        raise InputError("To compare groups, add a table of annotations above, with a row for each sample.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        column = cohort.groups[_pick("Annotation", "by", list(cohort.groups))]
        sizes = column.value_counts()
        value = _pick(
            "Group",
            "value",
            sorted(sizes.index, key=lambda value: value == UNKNOWN),
            default=views.cohorts.usual_value(column),
            name=lambda value: f"{value} ({sizes[value]})",
        )
        others = cohort.groups[column != value]
        options = {REST: f"The rest ({(others[column.name] != UNKNOWN).sum()})"}
        for title in dict.fromkeys([column.name, *others]):
            options |= {
                f"{title}={one}": f"{title} = {one} ({size})" for one, size in others[title].value_counts().items()
            }
        against = _pick("Against", "against", list(options), name=options.__getitem__)
        drugs = pickers.screen(cohort.model)
    choices = f"{column.name}={value}", None if against == REST else against
    left, right = st.columns([3, 2], gap="medium")
    chart = None
    with left, explained():
        compare = partial(views.cohorts.comparison, cohort, *choices, drugs=drugs)
        chart = remembered("contrast", compare, choices, drugs)[0]
        parts.show(model, chart, "contrast", TARGET)
    # A new comparison opens on its own first target.
    if st.session_state.setdefault("compared", (choices, drugs)) != (choices, drugs):
        st.session_state["compared"] = choices, drugs
        address.put(gene=None)
    with right, explained():
        gene = pickers.gene(model, default=chart.table.index[0] if chart else None)
        parts.show(model, views.cohorts.by_group(cohort, gene, column), "by_group", SAMPLE)
        pickers.verdict(model, gene)
    if chart:
        parts.rows(model, chart, "contrast_rows", TARGET, [*views.cohorts.CONTRAST_COLUMNS, "drugs"])


def screen(cohort: PredictedCohort) -> None:
    """The user's own screen over their predictions."""
    cohort_files.box("screen")
    if (own := cohort_files.screen(cohort)) is None:
        return
    st.caption(plain(" ".join(own.notes)))
    link = parts.Link(lambda name: address.go(screened=name), "")
    parts.show(cohort.model, remembered("agreement", partial(views.cohorts.agreement, own), own), "agreement", link)
    sample = _pick("Screened sample", "screened", list(own.outcome.values.index))
    why = parts.Link(lambda gene: address.go(tab="sample", sample=sample, gene=gene), profiles.WHY.hint)
    parts.show(cohort.model, views.cohorts.overlay(own, sample), "overlay", why)


def outstanding(cohort: PredictedCohort) -> None:
    """One sample against its cohort, beside the same against the cell lines."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        sample = pickers.sample(cohort.samples)
        drugs = pickers.screen(cohort.model)
    both = views.cohorts.outstanding(cohort, sample, drugs=drugs)
    for column, chart, key in zip(st.columns(2, gap="medium"), both, ["in_cohort", "in_lines"], strict=True):
        with column:
            parts.show(cohort.model, chart, key, WHY)
    parts.rows(cohort.model, both[0], "outstanding", WHY)


def report_button(cohort: PredictedCohort) -> None:
    """The cohort's report, with the annotations and the groups that were chosen."""
    if len(cohort.predictions) < FEWEST_SAMPLES:
        return
    own: OwnScreen | None = None
    with suppress(InputError):  # Its own tab says what is wrong with it.
        own = cohort_files.screen(cohort)
    chosen = st.session_state.get("cohort_results", {}).get("contrast")
    where, against = chosen[0][0] if chosen else (None, None)
    make = partial(
        views.cohorts.cohort_report,
        cohort,
        [where] if where else [],
        against=against,
        tracks=_tracks(cohort),
        screen=own,
    )
    name = f"{charts.file_name('cohort report', cohort.model.provenance)}.html"
    tables.download("Cohort report", make, name, help="The overview, comparison and screen as one offline HTML file.")


def _tracks(cohort: PredictedCohort) -> list[str]:
    chosen = address.get("tracks")
    if chosen is None:
        return list(cohort.groups.columns[: views.cohorts.TRACKS])
    return [title for title in chosen.split("\n") if title in cohort.groups]


def _pick(label: str, key: str, options: Sequence[str], **settings: Any) -> str:
    """These choices come from no link, so one that went with its file is simply forgotten."""
    if address.get(key) not in options:
        address.put(**{key: None})
    return address.pick(label, key, options, **settings)
