"""The one reader of expression, for training, prediction and uploads alike."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.data.anndata import refuse_single_cells
from biovnn_core.data.grids import Data, check_shape
from biovnn_core.data.matrices import read_annotated_matrix, repeated
from biovnn_core.data.read_reports import ReadReport, some

# Cytosolic ribosomal proteins and a few other genes that every human cell expresses strongly.
_ABUNDANT = r"RP[LS](\d+A?|P[012])|ACTB|ACTG1|GAPDH|EEF1A1|EEF2|PPIA|UBC|TPT1|HSP90AB1|NPM1|ENO1"


@dataclass(frozen=True, eq=False)
class Expression:
    """Expression as it was read.

    Attributes
    ----------
    values
        Samples by approved symbols: float32 as given, NaN where missing.
    reports
        How each file was read.
    annotations
        What the files say about the samples, as text, with the same index; no columns if they say nothing.
    """

    values: pd.DataFrame
    reports: list[ReadReport]
    annotations: pd.DataFrame = field(default_factory=pd.DataFrame)


def read_expression(*sources: Data) -> Expression:
    """Read one or more tables of expression, each with genes in its rows or in its columns.

    The sources are paths, uploads, DataFrames, Series or AnnData objects. Their samples are stacked, and a gene
    that one lacks is NaN there.
    """
    if not sources:
        raise InputError("No expression file was given. Choose at least one.")
    tables, reports, annotations = [], [], []
    for source in sources:
        values, report, about = read_annotated_matrix(source)
        refuse_single_cells(report.file, values.to_numpy(), values.columns.tolist())
        values, report = _replace_infinite(values, report)
        if _is_relative(values):
            raise InputError(
                f"{report.file} looks z-scored or centred per gene, so it no longer tells which genes are "
                "high within a sample. Give the values from before that step: TPM, log TPM, FPKM or counts."
            )
        tables.append(values)
        reports.append(report)
        annotations.append(about)
        check_shape("This set of files", sum(map(len, tables)), 0)
    if twice := repeated([sample for table in tables for sample in table.index]):
        files = [report.file for table, report in zip(tables, reports, strict=True) if twice[0] in table.index]
        raise InputError(
            f"Duplicate sample names across files: {some(twice)} ({some(files)}). "
            "Give each sample a name of its own; a file of one sample is named by its file name."
        )
    return Expression(pd.concat(tables, sort=False), reports, pd.concat(annotations, sort=False))


def _replace_infinite(values: pd.DataFrame, report: ReadReport) -> tuple[pd.DataFrame, ReadReport]:
    """The logarithm of zero keeps its rank, as a finite value below the rest of its sample."""
    numbers = values.to_numpy()
    if not np.isinf(numbers).any():
        return values, report
    if len(places := np.argwhere(np.isposinf(numbers))):
        row, column = places[0]
        raise InputError(
            f"{report.file}: the value of {values.columns[column]} in {values.index[row]!r} is infinite. "
            "Correct it or leave the cell blank."
        )
    floor = numbers.min(axis=1, where=np.isfinite(numbers), initial=0, keepdims=True) - 1
    values = pd.DataFrame(np.where(np.isinf(numbers), floor, numbers), values.index, values.columns)
    note = "Read -Inf, the logarithm of zero, as lower than every other value of its sample."
    return values, replace(report, notes=[*report.notes, note])


def _is_relative(values: pd.DataFrame) -> bool:
    """Whether each gene was measured against its own mean, which erases the differences between genes."""
    if np.count_nonzero(values.to_numpy() < 0) < 0.25 * np.count_nonzero(~np.isnan(values.to_numpy())):
        return False
    # This sign holds for a single sample too: what is abundant in every cell ranks no higher than the rest.
    abundant = values.columns.str.fullmatch(_ABUNDANT)
    if abundant.sum() >= 10 and abundant.mean() < 0.2:
        ranks = values.iloc[:50].rank(axis=1, pct=True).loc[:, abundant]
        # Genome-wide these genes rank near 0.99; a panel picked for variance holds few, and weaker ones.
        if ranks.median(axis=1).median() < (0.85 if abundant.sum() >= 50 else 0.55):
            return True
    genes = values.iloc[:, :: max(1, values.shape[1] // 1000)].astype(float)
    means, spread = genes.mean(), genes.std().median()
    # Part of a z-scored cohort has means that are only near zero. That takes many genes to show:
    # their median size is then under 0.7 of the spread, and above 1.1 in real expression.
    tolerance = 0.7 if genes.shape[1] >= 1000 and len(genes) >= 3 else 0.01
    return bool(means.abs().median() < tolerance * spread)
