"""Figures and tables as files that say where they came from, and ask nothing of the network."""

import codecs
import html
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
import plotly.io
from plotly.offline import get_plotlyjs

from biovnn_core.common.errors import InputError
from biovnn_core.common.files import replace_file
from biovnn_core.common.paths import expand_home
from biovnn_core.figures import images
from biovnn_core.figures.chart import FONT, Chart
from biovnn_core.figures.printing import Look, Screen, printed
from biovnn_core.io.csv_export import to_csv

if TYPE_CHECKING:
    from biovnn_core.model.model import Model

FORMATS = {".svg": "svg", ".png": "png", ".pdf": "pdf", ".html": "html", ".htm": "html", "": "html"}
PLOTLY_CONFIG = {
    "displaylogo": False,
    "responsive": True,
    "showSendToCloud": False,
    "modeBarButtonsToRemove": ["lasso2d", "select2d"],
}
# Whatever a page holds, the browser will fetch nothing for it.
POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:"
STYLE = f"""
body {{ font: 15px/1.5 {FONT}; color: #222; max-width: {Look().pixels}px; margin: 2em auto; padding: 0 1em }}
section {{ margin: 2.5em 0; break-inside: avoid }} .note {{ color: #555 }}
table {{ border-collapse: collapse; font-size: 13px }}
th, td {{ border: 0; border-bottom: 1px solid #ddd; padding: 3px 10px; text-align: left }}
"""


def save_figure(
    model: Model,
    chart: Chart,
    path: str | Path,
    *,
    width: str = "two-column",
    title: bool = True,
    source: bool = True,
) -> None:
    """Write one of a model's charts as the SVG, PNG, PDF or HTML that the file's name says.

    Parameters
    ----------
    width
        ``one-column`` (89 mm) or ``two-column`` (183 mm).
    title, source
        Whether to print the title, and the line that names the model. Both are always in the file's metadata, and a
        simulated model is always labelled.

    Examples
    --------
    >>> save_figure(model, views.pathways.states(model, "ITGAV"), "states.pdf", width="one-column", title=False)
    """
    path = expand_home(Path(path))
    content = figure_file(chart, model.provenance, figure_format(path), Look(width, title, source))
    try:
        replace_file(path.resolve(), content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def figure_format(path: Path) -> str:
    """The format that a file's name asks for, if it can be written on this machine."""
    if (kind := FORMATS.get(path.suffix.lower())) is None:
        raise InputError(f"Cannot tell the format of {path.name}. End a figure's name in .svg, .png, .pdf or .html.")
    if kind != "html":
        images.require_browser()
    return kind


def figure_file(
    chart: Chart, provenance: str, kind: str, look: Look, screen: Screen | None = None, svg: str | None = None
) -> bytes:
    """A chart in one of ``FORMATS``. The dashboard passes the ``svg`` that the user's own browser has drawn."""
    if kind == "html":
        return html_page(chart.title, provenance, chart_html(chart, provenance, look, screen))
    svg = svg or images.draw(printed(chart, provenance, look, screen))
    return images.image(svg, kind, title=chart.title, caption=chart.caption, source=provenance)


def chart_csv(table: pd.DataFrame, provenance: str) -> bytes:
    """A table with its source in the last column, and the byte-order mark that tells Excel it is UTF-8."""
    return codecs.BOM_UTF8 + to_csv(table.assign(source=provenance))


def html_page(title: str, provenance: str, body: str) -> bytes:
    """A page that holds Plotly itself, and may fetch nothing."""
    return (
        "<!doctype html><html lang='en'><meta charset='utf-8'><meta http-equiv='Content-Security-Policy' "
        f'content="{POLICY}"><meta name="source" content="{html.escape(provenance)}">'
        f"<title>{html.escape(title)}</title><style>{STYLE}</style><script>{get_plotlyjs()}</script>\n{body}</html>"
    ).encode()


def chart_html(chart: Chart, provenance: str, look: Look, screen: Screen | None = None) -> str:
    """A figure as it is printed, above its caption."""
    spec = printed(chart, provenance, look, screen)
    plot = plotly.io.to_html(spec, config=PLOTLY_CONFIG, include_plotlyjs=False, full_html=False, validate=False)
    return f"{plot}<p class='note'>{html.escape(chart.caption)}</p>"
