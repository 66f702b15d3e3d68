"""Each gene's median transcript length: RefSeq's or else Ensembl's, from Bioconductor's geneLenDataBase 1.34."""

from functools import cache

import pandas as pd

from biovnn_core.reference.genes import EMBEDDED


@cache
def gene_lengths() -> pd.Series:
    """Bases, by approved symbol."""
    return pd.read_csv(EMBEDDED / "gene_lengths.tsv.gz", sep="\t", index_col="symbol", keep_default_na=False)["length"]
