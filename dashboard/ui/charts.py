"""Figures on the page, with clicks and exports. The browser draws them, so the server needs no Chrome."""

import base64
import json
import re
from collections.abc import Callable
from typing import Any

import streamlit as st
from plotly.io.json import to_json_plotly

from biovnn_core.figures.chart import Chart
from biovnn_core.figures.export import PLOTLY_CONFIG, chart_csv, figure_file
from biovnn_core.figures.printing import Look, Screen, printed, table_in_view

from ui import components
from ui.messages import plain


def show(
    chart: Chart, provenance: str, *, key: str, on_click: Callable[[str], None] | None = None, hint: str = ""
) -> None:
    """Draw a chart under its title, with its caption and export buttons.

    Parameters
    ----------
    on_click
        Called with the id of a clicked point; ``hint`` tells the user where that leads.
    """
    st.subheader(plain(chart.title), anchor=False)
    _interactive(chart, provenance, f"chart_{key}", on_click)
    st.caption(plain(f"{chart.caption} {hint}"))


def file_name(title: str, provenance: str) -> str:
    """A safe name for a download, without its ending."""
    name = re.sub(r"\W+", "_", title).strip("_")[:80]
    return f"simulated_{name}" if "simulated" in provenance.lower() else name


@st.fragment
def _interactive(chart: Chart, provenance: str, key: str, on_click: Callable[[str], None] | None) -> None:
    data = {
        "figure": to_json_plotly(chart.spec),
        "config": PLOTLY_CONFIG,
        "name": file_name(chart.title, provenance),
        "clickable": on_click is not None,
        "plotly": components.plotly_address(),
    }
    if chart.network:
        data["network"] = json.dumps({"nodes": chart.network.nodes, "edges": chart.network.edges})
        data["vis"] = components.vis_address()
    if request := st.session_state.get(key, {}).get("export"):
        data["reply"] = request | {"svg": None} | _reply(chart, provenance, request)
    result = components.mount(
        "chart", key=key, data=data, on_clicked_change=lambda: None, on_export_change=lambda: None
    )
    if on_click and result.clicked:
        on_click(result.clicked)


def _reply(chart: Chart, provenance: str, request: dict[str, Any]) -> dict[str, str]:
    """The file's ``content`` or, where the browser has yet to draw it, the figure to ``draw``."""
    kind, look, screen = request["format"], Look(**request["look"]), Screen(**request["screen"])
    if kind == "csv":
        content = chart_csv(table_in_view(chart, screen), provenance)
    elif kind == "html" or "svg" in request:
        content = figure_file(chart, provenance, kind, look, screen, request.get("svg"))
    else:
        return {"draw": to_json_plotly(printed(chart, provenance, look, screen))}
    return {"content": base64.b64encode(content).decode()}
