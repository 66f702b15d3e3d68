"""Every point shown, in rows by group."""

from typing import Any

import numpy as np
import pandas as pd

from biovnn_core.figures.chart import GREY


def jitter(count: int, *, reach: float = 0.3, step: float = 0.618034) -> np.ndarray:
    """Even, repeatable offsets that keep points in a row apart. A second axis needs another ``step``."""
    return ((np.arange(count) * step + 0.5) % 1 - 0.5) * 2 * reach


def box(values: pd.Series, row: float) -> dict[str, Any]:
    """The median and quartiles of a row's values."""
    return {
        "type": "box",
        "x": values.to_numpy(),
        "y0": row,
        "orientation": "h",
        "width": 0.7,
        "boxpoints": False,
        "line": {"color": GREY, "width": 1.2},
        "fillcolor": "rgba(0,0,0,0)",
        "hoverinfo": "skip",
        "showlegend": False,
    }
