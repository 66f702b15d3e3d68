"""Whether known dependencies lead the contrasts of real tumours, with the RNA-seq cohort's model."""

from pathlib import Path

import pandas as pd

from benchmarks.cohorts import with_genotype
from biovnn_core.explain.cohorts import predict_cohort
from biovnn_core.explain.contrasts import compare_samples
from biovnn_core.training.pipeline import train


def contrasts(data: Path, device: str) -> pd.DataFrame:
    """The expected target's place in each contrast. The one with genotype is circular: MSI is then an input."""
    model, folder = train(with_genotype(data), device=device), data / "tumours"
    status, annotations = data / "formats" / "tcga_brca_status.csv", folder / "cptac_colon_annotations.csv"
    breast = predict_cohort(model, data / "formats" / "tcga_brca_counts.tsv.gz", metadata=status)
    colon = predict_cohort(model, folder / "cptac_colon.csv.gz", metadata=annotations)
    mutations = folder / "cptac_colon_mutations.tsv.gz"
    typed = predict_cohort(model, colon.samples, metadata=annotations, traits=annotations, mutations=mutations)
    rows = {}
    for name, cohort, where, gene in [
        ("HER2", breast, "HER2=Positive", "ERBB2"),
        ("ER", breast, "ER=Positive", "ESR1"),
        ("MSI", colon, "MSI=MSI-H", "WRN"),
        ("MSI, with genotype", typed, "MSI=MSI-H", "WRN"),
    ]:
        table = compare_samples(cohort, where)
        rows[name] = {
            "gene": gene,
            "place": table.index.get_loc(gene) + 1,
            "of": len(table),
            **table.loc[gene, ["group_mean", "other_mean"]],
            "q": f"{table.at[gene, 'q']:.1g}",
            "first": " ".join(table.index[:5]),
        }
    return pd.DataFrame.from_dict(rows, orient="index")
