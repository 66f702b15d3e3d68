"""Charts, tables and paragraphs as one offline page."""

from html import escape

from biovnn_core.figures.chart import Chart, Table
from biovnn_core.figures.export import chart_html, html_page
from biovnn_core.figures.printing import Look

Part = Chart | Table | str


def report_html(title: str, provenance: str, parts: list[Part]) -> bytes:
    """The parts one below another, under a title and their source."""
    sections = "\n".join(f"<section>{_html(part, provenance)}</section>" for part in parts)
    return html_page(title, provenance, f"<h1>{escape(title)}</h1><p class='note'>{escape(provenance)}</p>{sections}")


def _html(part: Part, provenance: str) -> str:
    if isinstance(part, str):
        return f"<p>{escape(part)}</p>"
    if part.table.empty:
        return f"<p>{escape(part.caption)}</p>"
    if isinstance(part, Chart):
        return chart_html(part, provenance, Look())
    rows = part.table.reset_index(drop=part.table.index.name is None)
    rows = rows[part.columns or rows.columns].rename(columns=lambda name: name.replace("_", " "))
    table = rows.to_html(index=False, na_rep="", float_format="{:.3g}".format)
    return f"<h2>{escape(part.title)}</h2>{table}<p class='note'>{escape(part.caption)}</p>"
