"""One test run over many targets."""

from collections.abc import Callable

import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.common.threads import CORES, share_out
from biovnn_core.model.model import Model
from biovnn_core.numerics.statistics import q_values


def scan(model: Model, test: Callable[[str], pd.DataFrame], genes: list[str], *, nothing: str) -> pd.DataFrame:
    """Join each gene's rows, strongest first, with q-values for their ``paper_p`` and ``p``.

    Genes without held-out lines of both classes are left out; ``nothing`` is the error if no row remains.
    """
    genes = [gene for gene in genes if pd.notna(model.targets.at[gene, "auroc"])]
    tables = [table for table in share_out(test, genes, CORES) if len(table)]
    if not tables:
        raise InputError(nothing)
    table = pd.concat(tables, ignore_index=True)
    table = table.assign(paper_q=q_values(table["paper_p"]), q=q_values(table["p"]))
    return table.sort_values(["p", "paper_p"], ignore_index=True)
