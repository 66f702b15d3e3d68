"""Copy number by gene on any of the usual scales, as a log2 ratio with 0 as neutral."""

import numpy as np
import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.data.matrices import read_matrix
from biovnn_core.data.plausibility import MANY_GENES, refuse_as_copy_number, some_values
from biovnn_core.io.sources import Source

# No copies at all have no logarithm, and below this there is only noise.
FLOOR = -6.0
# GISTIC's deep and shallow deletion, gain and amplification, as typical log2 ratios.
GISTIC = {-2: -3.0, -1: -0.7, 0: 0.0, 1: 0.5, 2: 2.0}
# log2(x + 1) would be a thousand copies here.
HIGHEST_LOG = 10


def read_copy_number(source: Source | pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Samples × approved genes as log2 ratios, and how the file was read, with the scale that it was found on."""
    values, report = read_matrix(source)
    refuse_as_copy_number(values, report.file)
    with np.errstate(divide="ignore"):
        ratios, scale = _log_ratios(values, report.file)
    if np.isposinf(ratios).any():
        raise InputError(f"{report.file} has an infinite copy number. Correct it or leave the cell blank.")
    # Three digits are more than was measured, and halve what a model stores.
    table = pd.DataFrame(np.maximum(ratios, FLOOR).astype(np.float16).astype(np.float32), values.index, values.columns)
    return table, [*report.lines(), f"Read its copy number as {scale}."]


def _log_ratios(values: pd.DataFrame, file: str) -> tuple[np.ndarray, str]:
    numbers, look = values.to_numpy(), some_values(values)
    middle, is_whole = np.median(look), bool((look == look.round()).all())
    if (numbers < 0).any() or middle < 0.4:
        if is_whole and np.isin(numbers[~np.isnan(numbers)], list(GISTIC)).all():
            ratios = np.interp(numbers, list(GISTIC), list(GISTIC.values()))
            return ratios, "GISTIC's calls from -2 to 2, which stand for log2 ratios of -3, -0.7, 0, 0.5 and 2"
        if middle > 0.7 and values.shape[1] >= MANY_GENES:
            raise InputError(
                f"{file} is on no known scale of copy number: it has negative values, and yet its median is "
                f"{middle:.2g}. Give log2 ratios with 0 as neutral."
            )
        return numbers, "log2 ratios with 0 as neutral"
    if middle >= 1.5:
        if values.shape[1] < MANY_GENES:
            return np.log2(numbers / 2), "absolute copies, with 2 as neutral"
        ploidy = np.maximum(np.nanmedian(numbers, axis=1, keepdims=True), 1)
        return np.log2(numbers / ploidy), "absolute copies, with each sample's median as neutral"
    if np.nanmax(numbers) < HIGHEST_LOG and values.shape[1] >= MANY_GENES and _is_compressed(look):
        return np.log2(np.exp2(numbers) - 1), "log2(ratio + 1) with 1 as neutral, since its gains are compressed"
    return np.log2(numbers), "linear ratios with 1 as neutral"


def _is_compressed(look: np.ndarray) -> bool:
    """Both scales have 1 as neutral. As plain ratios, gains reach further above it than losses do below.

    In 149 cell lines they reach 1.9 times as far, and 1.3 times as far after log2(x + 1).
    """
    low, middle, high = np.quantile(look, [0.01, 0.5, 0.99])
    return bool(high - middle < 1.55 * (middle - low))
