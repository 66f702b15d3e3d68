"""Tables on the page: readable headers, clickable rows and a safe CSV."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from biovnn_core.figures.export import chart_csv
from biovnn_core.figures.performance import SCORE_NAMES

from ui.charts import file_name
from ui.glossary import MEANINGS

SHARE, SCORE, SMALL, SIGNED = "%.0f%%", "%.2f", "%.2g", "%+.2f"
SHOWN_WHOLE = 15
WIDTHS = {"drugs": 260, "name": 240}
# A column's header and number format. Any other column is headed by its own name.
COLUMNS: dict[str, tuple[str, str | None]] = {
    "status": ("Prediction is", None),
    "dependent_share": ("Dependent lines", SHARE),
    "auroc": ("AUROC", SCORE),
    "lineage_mean_auroc": ("Lineage AUROC", SCORE),
    "common_essential": ("Essential", None),
    "predicted": ("Predicted", SCORE),
    "value": ("Predicted value", SCORE),
    "low": ("80% interval from", SCORE),
    "high": ("to", SCORE),
    "typical_value": ("Typical value", SCORE),
    "mean_value": ("Mean value", SCORE),
    "target_genes": ("Acts on", None),
    "known_target": ("Known target", None),
    "r": ("r", SCORE),
    "correlation": ("Correlation", SIGNED),
    "change": ("Change", SIGNED),
    "before": ("Before", SCORE),
    "after": ("After", SCORE),
    "score": ("Score", SCORE),
    "typical": ("Typical", SCORE),
    "excess": ("Excess", SIGNED),
    "spread": ("Network SD", SCORE),
    "evidence": ("Evidence", "%.1f"),
    "q": ("q", SMALL),
    "paper_p": ("Paper's p", SMALL),
    "paper_q": ("Paper's q", SMALL),
    "separation_q": ("Separation q", SMALL),
    "stratified_q": ("Stratified q", SMALL),
    "leading_genes": ("Leading genes", None),
    "same_cause": ("Same cause as", None),
    "probability": ("Probability", SCORE),
    "found_in_folds": ("Found in folds", None),
    "auroc_gain": ("AUROC gain", "%+.3f"),
    "carried_by": ("Carried by", None),
    "alternatives_named": ("Alternatives", None),
    "effect": ("Effect", SIGNED),
    "within_effect": ("Effect within lineage", SIGNED),
    "within_auroc": ("AUROC within lineage", SCORE),
    "within_q": ("q within lineage", SMALL),
    "fold_agreement": ("Folds agree", SHARE),
    "seed_agreement": ("Seeds agree", SHARE),
    "reactions": ("Shared reactions", None),
    "others": ("Other genes", None),
    "in_group": ("Dependent in group", SHARE),
    "in_rest": ("In the other", SHARE),
    "difference": ("Difference", SIGNED),
    "group_mean": ("Mean in group", SCORE),
    "other_mean": ("In the other", SCORE),
    "in_cohort": ("In the cohort", SCORE),
    "cohort_excess": ("Excess over cohort", SIGNED),
    "above": ("Samples below", SHARE),
    "hits_low": ("95% from", "%.0f"),
    "hits_high": ("to", "%.0f"),
    "predicted_hits": ("Model expected", "%.1f"),
    "typical_hits": ("In a typical line", "%.1f"),
    "hits_in_others": ("In your other screens", "%.1f"),
    "typical_auroc": ("AUROC of a typical line", SCORE),
    "coverage": ("Genes present", SHARE),
    "nearest": ("Nearest line", None),
    "similarity": ("Correlation", SCORE),
    "unlike": ("Unlike training", None),
    **{score: (name, "%.3f") for score, name in SCORE_NAMES.items()},
    **{f"{score}_p": ("p", SMALL) for score in SCORE_NAMES},
    "epochs": ("Epochs", "%.1f"),
    "parameters": ("Parameters", "localized"),
}


def show(
    table: pd.DataFrame,
    provenance: str,
    *,
    title: str,
    key: str,
    columns: list[str] | None = None,
    on_click: Callable[[Any], None] | None = None,
) -> None:
    """Show some ``columns`` of a table, the index among them if it is named; the CSV has them all.

    Parameters
    ----------
    title
        Names the download.
    on_click
        Called with the index value of a clicked row.
    """
    flat = table.reset_index(drop=table.index.name is None)
    flat = flat[[column for column in columns or flat.columns if column in flat]]
    flat = flat.dropna(axis="columns", how="all") if len(flat) else flat
    # Streamlit's own percent format cuts digits off, where this one rounds.
    flat = flat.assign(
        **{name: 100 * flat[name] for name, (_, style) in COLUMNS.items() if style == SHARE and name in flat}
    )
    flat = flat.drop(
        columns=[name for name in ("drugs", "target_genes", "caveat") if name in flat and not flat[name].any()]
    )
    # A new key after each click clears the selection, so that the same row can be clicked again.
    clicks = st.session_state.setdefault("table_clicks", 0)
    headers = _headers(table)
    event: Any = st.dataframe(
        flat,
        hide_index=True,
        height="content" if len(flat) <= SHOWN_WHOLE else "auto",
        column_config={column: _column(column, flat[column], headers.get(column)) for column in flat},
        placeholder="",
        key=f"{'rows' if on_click else 'table'}_{key}_{clicks}",
        on_select="rerun" if on_click else "ignore",
        selection_mode="single-cell",
    )
    download(
        "CSV",
        lambda: chart_csv(table, provenance),
        f"{file_name(title, provenance)}.csv",
        key=f"{key}_csv",
        type="tertiary",
    )
    if on_click and (cells := event["selection"]["cells"]):
        st.session_state["table_clicks"] += 1
        on_click(table.index[cells[0][0]])


def download(label: str, make: Callable[[], bytes], name: str, **settings: Any) -> None:
    """A button that makes its file only when it is clicked, and leaves the page as it is."""
    st.download_button(label, make, name, on_click="ignore", icon=":material/download:", **settings)


def report(title: str, make: Callable[[], bytes], provenance: str, **settings: Any) -> None:
    """The button for a whole report."""
    name = f"{file_name(f'{title} report', provenance)}.html"
    download("Report", make, name, help="Everything here as one offline HTML file.", **settings)


def _headers(table: pd.DataFrame) -> dict[str, str]:
    """The headers that change where values are predicted too, or where the rows are drugs."""
    headers = {"predicted": "Probability"} if "value" in table and table["value"].notna().any() else {}
    if "interaction" in table:
        headers["score"] = "DGIdb score"
    kinds = set(table["kind"]) if "target_genes" in table else set()
    if kinds == {"drug"}:
        return headers | {"gene": "Drug", "dependent_share": "Sensitive lines"}
    return headers | ({"gene": "Gene or drug", "dependent_share": "Lines called"} if "drug" in kinds else {})


def _column(name: str, values: pd.Series, header: str | None) -> Any:
    label, style = COLUMNS.get(
        name, (name[:1].upper() + name[1:], SMALL if pd.api.types.is_float_dtype(values) else None)
    )
    if pd.api.types.is_bool_dtype(values) or not pd.api.types.is_numeric_dtype(values):
        return st.column_config.Column(header or label, width=WIDTHS.get(name), help=MEANINGS.get(name))
    return st.column_config.NumberColumn(header or label, format=style, help=MEANINGS.get(name))
