"""Figures and tables as files that say where they came from, and ask nothing of the network."""

import codecs
import html
import textwrap
from typing import Any

import pandas as pd
from plotly.offline import get_plotlyjs

from biovnn_core.figures.chart import FONT, Chart, text
from biovnn_core.io.csv_export import to_csv

PRINT_WIDTH = 900
PLOTLY_CONFIG = {
    "displaylogo": False,
    "responsive": True,
    "showSendToCloud": False,
    "modeBarButtonsToRemove": ["lasso2d", "select2d"],
}
# Whatever a page holds, the browser will fetch nothing for it.
POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:"
STYLE = f"""
body {{ font: 15px/1.5 {FONT}; color: #222; max-width: {PRINT_WIDTH + 60}px; margin: 2em auto; padding: 0 1em }}
section {{ margin: 2.5em 0; break-inside: avoid }} .note {{ color: #555 }}
table {{ border-collapse: collapse; font-size: 13px }}
th, td {{ border: 0; border-bottom: 1px solid #ddd; padding: 3px 10px; text-align: left }}
"""


def print_layout(chart: Chart, provenance: str) -> dict[str, Any]:
    """What changes in a figure's layout for print: a white ground, its title, and its source."""
    title, source = (
        [text(line) for line in textwrap.wrap(words, width)] for words, width in ((chart.title, 100), (provenance, 160))
    )
    room = 22 * len(title) + 14 * len(source) + 34
    layout = chart.spec["layout"]
    return {
        "title": {
            "text": "<br>".join(title),
            "subtitle": {"text": "<br>".join(source), "font": {"size": 10, "color": "#666"}},
            "font": {"size": 16},
            "x": 0.01,
            "xanchor": "left",
            "y": 1,
            "yanchor": "top",
            "pad": {"t": 24},
        },
        "font": {"family": FONT, "size": 13, "color": "#222"},
        "paper_bgcolor": "white",
        "yaxis": layout["yaxis"] | ({"ticktext": layout["meta"]} if layout["meta"] else {}),
        "width": PRINT_WIDTH,
        "height": layout["height"] + room,
        "margin": {"l": layout["margin"]["l"] + 10, "r": 24, "b": 20, "t": layout["margin"]["t"] + room},
    }


def chart_csv(table: pd.DataFrame, provenance: str) -> bytes:
    """A table with its source in the last column, and the byte-order mark that tells Excel it is UTF-8."""
    return codecs.BOM_UTF8 + to_csv(table.assign(source=provenance))


def svg_to_pdf(svg: str) -> bytes:
    """A vector PDF of a figure that the browser has drawn."""
    import vl_convert

    return vl_convert.svg_to_pdf(svg)


def to_html(title: str, provenance: str, charts: list[Chart]) -> bytes:
    """One offline page of figures."""
    return html_page(title, "\n".join(chart_html(chart, provenance) for chart in charts))


def html_page(title: str, body: str) -> bytes:
    """A page that holds Plotly itself, and may fetch nothing."""
    return (
        "<!doctype html><html lang='en'><meta charset='utf-8'><meta http-equiv='Content-Security-Policy' "
        f'content="{POLICY}">'
        f"<title>{html.escape(title)}</title><style>{STYLE}</style><script>{get_plotlyjs()}</script>\n{body}</html>"
    ).encode()


def chart_html(chart: Chart, provenance: str) -> str:
    """A figure as it is printed, above its caption."""
    drawn = chart.figure.update_layout(print_layout(chart, provenance))
    plot = drawn.to_html(config=PLOTLY_CONFIG, include_plotlyjs=False, full_html=False)
    return f"{plot}<p class='note'>{html.escape(chart.caption)}</p>"
