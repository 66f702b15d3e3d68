"""A view's chart or table on the page, and where a click on it leads."""

from collections.abc import Callable
from typing import NamedTuple

import streamlit as st

from biovnn_core.figures.chart import Chart, Table
from biovnn_core.model.model import Model

from ui import address, charts, tables
from ui.messages import plain


class Link(NamedTuple):
    """What to do with the id of a clicked mark or row, and the sentence that tells the user."""

    open: Callable[[str], None]
    hint: str


GENE = Link(lambda gene: address.go("gene", gene=gene), "Click a gene to open it.")
LINE = Link(lambda line: address.go("cell_line", line=line), "Click a line to open it.")
FEATURE = Link(lambda gene: address.go("gene", view="biomarkers", feature=gene), "Click a gene to plot it.")
PATHWAY = Link(lambda pathway: address.go(pathway=pathway), "Click a pathway to see it.")


def show(model: Model, part: Chart | Table, key: str, link: Link | None = None) -> None:
    """Draw a chart or a table under its title or, if it is empty, say why."""
    on_click, hint = link or (None, "")
    if part.table.empty:
        st.info(plain(part.caption), icon=":material/info:")
    elif isinstance(part, Chart):
        charts.show(part, model.provenance, key=key, on_click=on_click, hint=hint)
    else:
        st.subheader(plain(part.title), anchor=False)
        rows(model, part, key, link, part.columns)
        st.caption(plain(f"{part.caption} {hint}"))


def rows(model: Model, part: Chart | Table, key: str, link: Link | None, columns: list[str] | None = None) -> None:
    """List the table behind a chart."""
    on_click = link.open if link else None
    tables.show(part.table, model.provenance, title=part.title, key=key, columns=columns, on_click=on_click)
