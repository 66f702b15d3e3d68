"""Predictions for tissue, counts, arrays and partial samples, corrected and not, with the RNA-seq cohort's model."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.cohorts import files, load
from biovnn_core.data.expression import Expression, read_expression
from biovnn_core.evaluation.metrics import gene_auroc
from biovnn_core.explain.lines import ranked_dependencies
from biovnn_core.model.corrections.corrector import Overrule
from biovnn_core.model.model import Model
from biovnn_core.model.outputs import mean_probability
from biovnn_core.training.pipeline import train

WAYS = {"as_given": Overrule(tissue=False, length_bias=False, shrink=False), "corrected": Overrule()}
INFILTRATE = ["Fibroblast", "Lymphoid", "Myeloid"]
MARKERS = ["PTPRC CD3E CD2 CD53 LAPTM5 CD48", "COL1A2 COL3A1 DCN LUM FAP PDGFRB"]
TUMOURS = {
    "breast": "formats/tcga_brca_counts.tsv.gz",
    "colon": "tumours/cptac_colon.csv.gz",
    "pancancer": "tumours/tcga_pancancer.csv.gz",
}


@cache
def _model(data: Path, device: str) -> Model:
    return train(load(data, "rnaseq"), device=device)


def mixtures(data: Path, device: str) -> pd.DataFrame:
    """Accuracy on held-out lines: pure, diluted to a purity of 0.3 to 0.8, with half their genes, and as arrays.

    Each fold's corrections are fitted without its held-out lines, and without the lines that dilute them.
    """
    model, random = _model(data, device), np.random.default_rng(0)
    screened, lineage = model.expression.iloc[: len(model.folds)], model.lines["lineage"]
    unscreened = lineage.iloc[len(screened) :]
    pools = [unscreened.index[unscreened == kind][::2] for kind in INFILTRATE]
    solid = screened[~lineage.loc[screened.index].isin(INFILTRATE)]
    purity, parts = random.uniform(0.3, 0.8, (len(solid), 1)), random.dirichlet([1, 1, 1], len(solid))
    tpm = 2**model.expression - 1
    infiltrate = sum(
        parts[:, [place]] * tpm.loc[random.choice(pool, len(solid))].to_numpy() for place, pool in enumerate(pools)
    )
    arrays = read_expression(files(data)["expression"]).values
    tables = {
        "all lines": screened,
        "solid lines": solid,
        "diluted": purity * tpm.loc[solid.index] + (1 - purity) * infiltrate,
        "half the genes": screened.sample(frac=0.5, axis="columns", random_state=0),
        "arrays": arrays[arrays.index.isin(screened.index)],
    }
    folds = pd.Series(model.folds, screened.index)
    predicted: dict[tuple[str, str], list[pd.DataFrame]] = {(name, way): [] for name in tables for way in WAYS}
    tissue = dict.fromkeys(predicted, 0)
    for fold, network in enumerate(model.networks):
        unseen = model.lines.index.isin(folds.index[folds == fold].append(pools))
        corrector = model.preprocessing.corrector(model.inputs[~unseen])
        for name, way in predicted:
            table = tables[name][folds[tables[name].index] == fold]
            samples = model.preprocessing.prepare(Expression(table, []), {}, corrector, WAYS[way])
            predicted[name, way].append(pd.DataFrame(mean_probability([network], samples.inputs), table.index))
            tissue[name, way] += samples.findings["tissue"].sum()
    rows = {key: _score(model, pd.concat(parts), folds) for key, parts in predicted.items()}
    return pd.DataFrame(rows).T.assign(read_as_tissue=pd.Series(tissue))


def _score(model: Model, predicted: pd.DataFrame, folds: pd.Series) -> dict[str, float]:
    labels, values = model.measured.calls.loc[predicted.index].to_numpy(), predicted.to_numpy()
    scored = (np.nansum(labels, axis=0) >= 30) & (np.nansum(1 - labels, axis=0) >= 30)
    top = np.argsort(model.predictions.loc[folds.index].mean().to_numpy() - values, axis=1)[:, :20]
    auroc = gene_auroc(values[:, scored], labels[:, scored], folds[predicted.index].to_numpy())
    return {
        "lines": len(values),
        "per_gene_auroc": auroc.value.mean(),
        "top_twenty_stated": np.take_along_axis(values, top, 1).mean(),
        "top_twenty_hit": np.nanmean(np.take_along_axis(labels, top, 1)),
    }


def tumours(data: Path, device: str) -> pd.DataFrame:
    """In real tumours: what is found, the selective targets that follow the infiltrate, and receptor status."""
    model, columns = _model(data, device), {}
    selective = model.targets["dependent_share"].between(0.05, 0.95)
    for name, file in TUMOURS.items():
        read = read_expression(data / file)
        ranks = read.values.rank(axis="columns", pct=True)
        scores = [ranks.reindex(columns=genes.split()).mean(axis="columns").rank() for genes in MARKERS]
        for way, overrule in WAYS.items():
            samples = model.preprocessing.prepare(read, {}, model.corrector, overrule)
            predicted, found = model.predict(samples), samples.findings
            ranked = predicted.loc[:, selective].rank()
            follows = pd.concat([ranked.corrwith(score).abs() for score in scores], axis="columns").max(axis="columns")
            rankings = [ranked_dependencies(model, model.profile(one, samples)) for one in found.index]
            columns[name, way] = results = {
                "tumours": len(found),
                "tissue": found["tissue"].sum(),
                "length_bias": (found["length_slope"] != 0).sum(),
                "unlike": found["unlike"].sum(),
                "follow_infiltrate": (follows > 0.5).mean(),
                "MOG_in_top_ten": sum("MOG" in ranking.index[:10] for ranking in rankings),
            }
            if name == "breast":
                status = pd.read_csv(data / "formats" / "tcga_brca_status.csv", index_col=0)
                for gene, receptor in [("ESR1", "ER"), ("ERBB2", "HER2")]:
                    known = status[receptor][status[receptor].isin(["Positive", "Negative"])]
                    results[f"{receptor}_auroc"] = roc_auc_score(known == "Positive", predicted.loc[known.index, gene])
            elif way == "corrected":
                purity = pd.read_csv(data / file.replace(".csv.gz", "_annotations.csv"), index_col=0)["purity"]
                results["infiltrate_against_purity"] = found["infiltrate"].corr(purity, method="spearman")
    return pd.DataFrame(columns)


def counts(data: Path, device: str) -> pd.DataFrame:
    """How far probabilities move when TPM is given as counts. The lengths are RSEM's, not the embedded ones."""
    model = _model(data, device)
    rsem = pd.read_csv(data / "formats" / "rsem.genes.results.gz", sep="\t", index_col=0)
    real = read_expression(rsem[["TPM", "expected_count", "effective_length"]].set_axis([*"abc"], axis="columns"))
    lengths = real.values.loc["c"].reindex(model.expression.columns)
    tpm = 2**model.expression - 1
    reads = np.random.default_rng(0).poisson(tpm * lengths.where(lengths > 0).fillna(lengths.median()) / 50)
    pairs = {
        "cell lines": (tpm, pd.DataFrame(reads, tpm.index, tpm.columns)),
        "one real sample": (real.values.loc[["a"]], real.values.loc[["b"]]),
    }
    rows = {}
    for name, tables in pairs.items():
        for way, overrule in WAYS.items():
            both = [
                model.preprocessing.prepare(Expression(table, []), {}, model.corrector, overrule) for table in tables
            ]
            change = np.abs(model.predict(both[0]).to_numpy() - model.predict(both[1]).to_numpy())
            rows[name, way] = {
                "mean_change": change.mean(),
                "selective_mean_change": change[:, model.targets["dependent_share"].between(0.05, 0.95)].mean(),
                "largest_change": change.max(),
                "tpm_corrected": (both[0].findings["length_slope"] != 0).mean(),
                "counts_corrected": (both[1].findings["length_slope"] != 0).mean(),
            }
    return pd.DataFrame(rows).T
