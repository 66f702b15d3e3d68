"""What a drug screen's numbers are, and how to turn them so that low means sensitive."""

import re

import numpy as np
import pandas as pd

from biovnn_core.common.errors import InputError

# By what a title or a file's name says, the most useful first: an IC50 is often beyond the doses that were tried.
_WORDS = {
    "AUC": r"auc|area under (the )?curve",
    "AAC": r"aac",
    "pIC50": r"p ?[ieg]c50",
    "log IC50": r"(ln|log\d*) ?(ic|ec|gi)50|(ic|ec|gi)50 (ln|log\d*)",
    "IC50": r"(ic|gi)50",
    "log fold change": r"lfc|log2? ?(fold ?change|fc)",
    "viability": r"viability",
    "activity area": r"act(ivity)? ?area|dss",
}
MEASURES = list(_WORDS)
# PRISM's fitted areas pass 1 where cells grow better with the drug.
HIGHEST_AUC = 1.6
HIGHEST_LOGARITHM = 30


def measure_named(title: str) -> str | None:
    """The measure that a column's title or a file's name speaks of."""
    words = re.sub(r"[\W_]+", " ", title.lower())
    return next((name for name, said in _WORDS.items() if re.search(rf"(?<![a-z])({said})(?![a-z])", words)), None)


def as_response(file: str, values: pd.DataFrame, measure: str | None) -> tuple[pd.DataFrame, str, str]:
    """Lines × drugs with low for sensitive, the name of their scale, and a sentence on what was taken."""
    numbers = values.stack().dropna()
    if numbers.isin([0, 1]).all():
        raise InputError(f"{file} holds only 0 and 1. Give the responses themselves, such as AUC or ln IC50.")
    if measure is None:
        scale = _recognise(file, values, numbers)
        return values, scale, f"The file does not name its measure, and its values look like {scale}"
    if measure == "AAC":
        whole = 1 if numbers.median() <= 1 else 100
        return 1 - values / whole, "AUC", "The response is AUC, from the file's area above the curve"
    if measure in ("pIC50", "activity area"):
        return -values, f"negated {measure}", f"The response is the file's {measure}, negated"
    if measure == "IC50" and numbers.min() > 0:
        return values.apply(np.log), "log IC50", "The response is the natural logarithm of the file's IC50"
    if measure == "IC50" and numbers.max() > HIGHEST_LOGARITHM:
        raise InputError(f"{file} has an IC50 of {numbers.min():g}. Leave such cells blank, or give ln IC50.")
    scale = "log IC50" if measure == "IC50" else measure
    return values, scale, f"The response is {scale}"


def _recognise(file: str, values: pd.DataFrame, numbers: pd.Series) -> str:
    """Most lines resist most drugs, so AUC is mostly high with its tail pointing down, and AAC is the reverse."""
    low, middle, high = numbers.quantile([0.01, 0.5, 0.99])
    if low >= -0.1 and high <= HIGHEST_AUC:
        if middle > 0.6 or (middle > 0.4 and values.skew().median() < 0.3):
            return "AUC"
    elif -HIGHEST_LOGARITHM < low < -0.1 and high < HIGHEST_LOGARITHM:
        return "log response"
    raise InputError(
        f"{file} does not say what it measures, and its values ({low:.3g} to {high:.3g}, median {middle:.3g}) do not "
        "show whether low or high is sensitive. Put the measure in the file's name or in its first cell: "
        f"{', '.join(MEASURES)}."
    )
