"""The dependencies that set a group of lines apart."""

import streamlit as st

from biovnn_core.common.errors import InputError
from biovnn_core.data.lines import split_names
from biovnn_core.explain.groups import compare_group, lines_with
from biovnn_core.explain.lines import UNKNOWN
from biovnn_core.figures.targets import volcano

from ui import address, charts, models, pickers, tables

model = models.current()
source = address.view("Group", "from", {"column": "By a column", "list": "A pasted list"}, label_visibility="collapsed")
if source == "list":
    label = "The listed lines"
    members = split_names(
        address.text("Lines, by name or id, one a line or between commas", "lines", widget=st.text_area)
    )
    if not members:
        raise InputError("Paste some lines above, to compare them with all the others.")
else:
    left, right = st.columns(2)
    with left:
        groups = pickers.grouping(model, "Column")
    if groups is None:
        raise InputError("This model's lines have no metadata. Add a table, or paste a list.")
    counts = groups.iloc[: len(model.folds)].value_counts()
    values = sorted(counts.index, key=lambda value: value == UNKNOWN)
    if st.session_state.get("group_column", groups.name) != groups.name:
        address.put(value=None)
    st.session_state["group_column"] = groups.name
    with right:
        label = address.pick(
            "Value",
            "value",
            values,
            default="Skin" if "Skin" in values else None,
            name=lambda value: f"{value} ({counts[value]} screened)",
        )
    members = lines_with(groups.to_frame(), str(groups.name), label)

table = compare_group(model, members)
if model.druggable and address.switch("Druggable only", "druggable"):
    table = table[table["druggable"]]


def open_gene(gene: str) -> None:
    address.go("gene", gene=gene)


charts.show(
    volcano(table, label),
    model.provenance,
    key="volcano",
    on_click=open_gene,
    hint="Click a point or a row to open that gene.",
)
columns = ["gene", "in_group", "in_rest", "difference", "q", "druggable", "drugs"]
tables.show(
    table, model.provenance, title=f"{label} against the rest", key="table", columns=columns, on_click=open_gene
)
