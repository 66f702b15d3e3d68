"""One test run over many targets."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import torch
from threadpoolctl import threadpool_limits

from biovnn_core.common.errors import InputError
from biovnn_core.common.threads import CORES
from biovnn_core.model.model import Model
from biovnn_core.numerics.statistics import q_values


def scan(model: Model, test: Callable[[str], pd.DataFrame], genes: list[str], *, nothing: str) -> pd.DataFrame:
    """Join each gene's rows, strongest first, with q-values for their ``paper_p`` and ``p``.

    Genes without held-out lines of both classes are left out; ``nothing`` is the error if no row remains.
    """
    genes = [gene for gene in genes if pd.notna(model.targets.at[gene, "auroc"])]
    # The work comes in pieces too small for torch to share out, so each thread takes whole genes.
    threads = torch.get_num_threads()
    with (
        threadpool_limits(1, "blas"),
        ThreadPoolExecutor(CORES, initializer=torch.set_num_threads, initargs=(1,)) as pool,
    ):
        tables = [table for table in pool.map(test, genes) if len(table)]
    torch.set_num_threads(threads)
    if not tables:
        raise InputError(nothing)
    table = pd.concat(tables, ignore_index=True)
    table = table.assign(paper_q=q_values(table["paper_p"]), q=q_values(table["p"]))
    return table.sort_values(["p", "paper_p"], ignore_index=True)
