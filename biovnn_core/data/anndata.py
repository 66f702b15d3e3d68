"""AnnData objects and their files, which may hold single cells."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.io.h5ad import read_h5ad
from biovnn_core.io.sources import MAX_BYTES, Source, Upload, name_of
from biovnn_core.reference.genes import approved, protein_coding

# Bulk RNA-seq detects over half of the protein-coding genes, and a single cell a tenth or two.
LEAST_DETECTED = 0.3


@runtime_checkable
class Annotated(Protocol):
    """What is read of an AnnData: samples by genes, dense or sparse, with a table about each side."""

    X: Any
    obs: pd.DataFrame
    var: pd.DataFrame


def read_annotated(source: Source | Annotated) -> tuple[str, np.ndarray, pd.DataFrame, pd.DataFrame]:
    """A name for messages, samples by genes as float32, the table of samples and the table of genes."""
    if isinstance(source, str | Path | Upload):
        name, (numbers, samples, genes) = name_of(source), read_h5ad(source)
    else:
        name, numbers, samples, genes = "The AnnData", source.X, source.obs, source.var
    if numbers is None or numbers.shape != (len(samples), len(genes)) or 0 in numbers.shape:
        raise InputError(f"{name} has no values in X. Put the layer that holds the expression there.")
    for names in (genes.index, *(cells for _, cells in genes.select_dtypes(exclude="number").items())):
        refuse_single_cells(name, _dense(numbers[:200]), approved(map(str, names)))
    if 4 * len(samples) * len(genes) > MAX_BYTES:
        raise InputError(f"{name} is too large. If it holds single cells, sum each sample's counts first.")
    return name, _dense(numbers[:]), samples, genes


def refuse_single_cells(name: str, numbers: np.ndarray, genes: Sequence[str | None]) -> None:
    """Refuse many samples that each detect few genes. A table of 0, 1 and 2 has another fault."""
    if len(numbers) < 20 or len(genes) < 1000:
        return
    coding = numbers[:200, pd.Index(genes).isin(protein_coding())]
    if (
        coding.shape[1] >= 1000
        and (coding > 2).any()
        and (share := np.median((coding != 0).mean(axis=1))) < LEAST_DETECTED
    ):
        raise InputError(
            f"{name} seems to hold single cells: a typical one has values for only {share:.0%} of the protein-coding "
            "genes. Sum the raw counts of each sample's cancer cells (scanpy.get.aggregate does), and give the sums."
        )


def _dense(numbers: Any) -> np.ndarray:
    return np.array(numbers.toarray() if hasattr(numbers, "toarray") else numbers, np.float32)
