"""The dependencies that set one group of lines apart from another."""

import json

import streamlit as st

from biovnn_core.common.errors import InputError
from biovnn_core.data.lines import split_names
from biovnn_core.explain.groupings import YES
from biovnn_core.explain.groups import Choice, find_group
from biovnn_core.explain.lesions import LESIONS, Lesion, find_lesion, lesion_genes, usual_gene
from biovnn_core.explain.lines import UNKNOWN
from biovnn_core.views.groups import comparison

from ui import address, models, parts, pickers
from ui.messages import plain

REST = "rest"
WHY_LINEAGE = "A group that is common in one lineage otherwise seems to need whatever that lineage needs."
SOURCES = {"column": "By a column", "lesion": "By a lesion", "list": "A pasted list"}

model = models.current()
source = address.view("Group", "from", SOURCES, label_visibility="collapsed")
groups, notes = pickers.all_groupings(model)
screened = groups.iloc[: len(model.folds)]
lines: Choice
if source == "lesion":
    left, middle, right = st.columns([4, 3, 4], vertical_alignment="bottom")
    with left:
        kind = address.view("Lines that have", "lesion", {kind: kind.capitalize() for kind in LESIONS})
    with middle:
        gene = address.search(
            "This gene",
            "altered",
            json.dumps([[gene, gene, ""] for gene in lesion_genes(model, kind)]),
            default=usual_gene(model, kind),
            find=lambda name: find_lesion(model, Lesion(kind, name)).gene,
        )
    lines = Lesion(kind, gene)
elif source == "list":
    left, right = st.columns([7, 4])
    with left:
        lines = split_names(
            address.text("Lines, by name or id, one a line or between commas", "lines", widget=st.text_area)
        )
    if not lines:
        raise InputError("Paste some lines above, to compare them with the others.")
else:
    left, middle, right = st.columns([4, 3, 4], vertical_alignment="bottom")
    with left:
        column = pickers.grouping(model, "Column", show_notes=False)
    if column is None:
        raise InputError("This model's lines have no metadata. Add a table, or paste a list.")
    screened = screened[[column.name, *screened.columns.drop(column.name)]]
    counts = screened[column.name].value_counts()
    with middle:
        value = address.pick(
            "Value",
            "value",
            sorted(counts.index, key=lambda value: value == UNKNOWN),
            default=next((value for value in ("Skin", YES) if value in counts), None),
            name=lambda value: f"{value} ({counts[value]} screened)",
        )
    lines = f"{column.name}={value}"

group = find_group(model, lines, groups)
others = {REST: f"The rest ({len(group.rest)} screened)"}
for title, values in screened.drop(group.lines).items():
    others |= {
        f"{title}={value}": f"{title} = {value} ({size} screened)" for value, size in values.value_counts().items()
    }
with right:
    against = address.pick(
        "Against", "against", list(others), name=others.__getitem__, help="The rest leaves out lines with no value."
    )
with st.container(horizontal=True, vertical_alignment="center"):
    # Each kind of group keeps a choice of its own, since genotype is compared within lineages unless the user objects.
    if group.is_genotype:
        within_lineage = not address.switch("Ignore lineage", "across", help=WHY_LINEAGE)
    else:
        within_lineage = address.switch("Hold lineage equal", "stratified", help=WHY_LINEAGE)
    drugs = pickers.screen(model)
    druggable = bool(model.druggable) and not drugs and address.switch("Druggable only", "druggable")
for note in notes:
    st.warning(plain(note))
chart, lost = comparison(
    model,
    lines,
    None if against == REST else against,
    groups,
    druggable=druggable,
    drugs=drugs,
    within_lineage=within_lineage,
)
for note in lost:
    st.warning(plain(note))

parts.show(model, chart, "volcano", parts.GENE)
parts.rows(model, chart, "table", parts.GENE, ["gene", "in_group", "in_rest", "difference", "q", "druggable", "drugs"])
