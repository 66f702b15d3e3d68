"""One pathway's states by dependency class, as principal components with densities (the paper's Fig. 4A)."""

from typing import Any

import numpy as np
import pandas as pd
import scipy

from biovnn_core.explain.states import Axis
from biovnn_core.explain.terms import Terms
from biovnn_core.figures.chart import (
    GREY,
    Chart,
    classes_of,
    figure,
    headline,
    line,
    line_points,
    named_rows,
    text,
    with_groups,
)
from biovnn_core.figures.strips import jitter

DENSITY_GRID, CURVE_POINTS, LEVEL_LINES, FEWEST_LINES = 40, 120, 300, 5
# Each contour encloses this share of its class's lines.
ENCLOSED = (0.5, 0.8)
# A state whose second component has less of its variance is drawn in one dimension.
FLAT_SHARE = 0.01


def state_plot(
    table: pd.DataFrame,
    gene: str,
    test: pd.Series,
    axes: list[Axis],
    verdict: list[str],
    terms: Terms,
    groups: pd.Series | None = None,
) -> Chart:
    """``pathway_states`` with its row of ``separation``, its ``state_axes`` and a ``verdict`` on random sets."""
    hover = [f"{row.name}: {terms.yes if row.dependent else terms.no}" for row in table.itertuples()]
    # Where colours stand for groups, the classes are told apart by the dashes alone.
    classes = [
        (name, table[table["dependent"] == value], colour if groups is None else GREY, "solid" if value else "dash")
        for value, (name, colour) in classes_of(terms).items()
    ]
    x: dict[str, Any] = {"title": _title("PC1", axes[0])}
    hidden = {"visible": False, "rangemode": "tozero"}
    traces: list[dict[str, Any]] = []
    if axes[1].share < FLAT_SHARE:
        for name, rows, colour, dash in classes:
            traces.append(line(*_density(rows["PC1"]), name=f"{name}: density", colour=colour, width=2, dash=dash))
        heights = table["dependent"].astype(float) + jitter(len(table))
        strips = line_points(table, table["PC1"], heights, hover, groups, terms=terms, size=5)
        traces += [each | {"yaxis": "y2"} for each in strips]
        x, y = x | {"anchor": "y2"}, {"title": "Density", "domain": [0.26, 1], "rangemode": "tozero"}
        margins = {"yaxis2": named_rows(name for name, *_ in classes) | {"domain": [0, 0.24], "automargin": True}}
        margins["yaxis2"] |= {"zeroline": False, "range": [-0.5, 1.5]}
        reading = "This state has one dimension. The curves are each class's density, above a point for each line."
    else:
        for name, rows, colour, dash in classes:
            group = {"legendgroup": name}
            traces += [contour | group for contour in _contours(rows, colour, dash)]
            along, density = _density(rows["PC1"])
            key = line(along, density, colour=colour, width=1.6, dash=dash)
            key |= {"name": f"{name}: 50%, 80% contours", "showlegend": True}
            along, density = _density(rows["PC2"])
            traces += [
                key | group | {"yaxis": "y2"},
                line(density, along, colour=colour, width=1.6, dash=dash) | group | {"xaxis": "x2"},
            ]
        traces += line_points(table, table["PC1"], table["PC2"], hover, groups, terms=terms, size=6)
        x, y = x | {"domain": [0, 0.86]}, {"title": _title("PC2", axes[1]), "domain": [0, 0.84]}
        margins = {"xaxis2": hidden | {"domain": [0.87, 1]}, "yaxis2": hidden | {"domain": [0.85, 1]}}
        reading = (
            "Each point is a held-out line. Contours enclose half and four fifths of each class, and the margins show "
            "its density along each axis."
        )
    shuffled = f"Against shuffled labels, a test that most gene sets pass, p = {test['p']:.2g}"
    if pd.notna(test["within_p"]):
        shuffled += f"; within {'lineage' if groups is None else groups.name} p = {test['within_p']:.2g}"
    sentences = [
        *(f"{each}." for each in verdict[:1]),
        reading,
        "Genes marked + rise along an axis.",
        f"{shuffled}.",
    ]
    return Chart(
        f"{gene}: states of {test['name']}",
        "This pathway's state is the same in every line, so it separates nothing."
        if test["constant"]
        else " ".join(sentences),
        figure(
            traces,
            x=x,
            y=y,
            height=560,
            top=12 + 17 * len(verdict),
            annotations=[headline(verdict)] if verdict else [],
            **margins,
        ),
        with_groups(table, groups),
    )


def _title(name: str, axis: Axis) -> str:
    features = ", ".join(f"{'+' if rises else '−'}{label}" for label, rises in axis.features.items())
    title = f"{name} ({axis.share:.0%} of variance)"
    return text(f"{title}: {features}" if features else title)


def _density(values: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """A curve, which is empty for values that are too few or all the same."""
    if len(values) < FEWEST_LINES or values.std() < 1e-6:
        return np.zeros(0), np.zeros(0)
    density = scipy.stats.gaussian_kde(values.to_numpy(float))
    reach = 2 * density.factor * values.std()
    along = np.linspace(values.min() - reach, values.max() + reach, CURVE_POINTS)
    return along, density(along)


def _contours(rows: pd.DataFrame, colour: str, dash: str) -> list[dict[str, Any]]:
    data = rows[["PC1", "PC2"]].to_numpy(float).T
    # A density needs points that span a plane.
    if len(rows) < FEWEST_LINES or np.linalg.eigvalsh(np.cov(data))[0] < 1e-8:
        return []
    density = scipy.stats.gaussian_kde(data)
    x, y = (
        np.linspace(low - (high - low) / 3, high + (high - low) / 3, DENSITY_GRID)
        for low, high in np.quantile(data, [0.04, 0.96], axis=1).T
    )
    heights = density(np.reshape(np.meshgrid(x, y), (2, -1))).reshape(DENSITY_GRID, -1).astype(np.float32)
    inner, outer = np.quantile(density(data[:, :: -(-len(rows) // LEVEL_LINES)]), 1 - np.array(ENCLOSED))
    levels = {"coloring": "none", "start": outer, "end": inner * 1.001, "size": inner - outer}
    return [
        {
            "type": "contour",
            "x": x,
            "y": y,
            "z": heights,
            "contours": levels,
            "line": {"color": colour, "width": 1.6, "dash": dash},
            "hoverinfo": "skip",
            "showlegend": False,
            "showscale": False,
        }
    ]
