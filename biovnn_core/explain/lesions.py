"""Which lines have lost, mutated or amplified a gene, and which are known not to have."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from biovnn_core.common.errors import InputError, unknown
from biovnn_core.data.features import COPY_NUMBER, EXPRESSION, MUTATION, Measurements
from biovnn_core.data.variants import ONCOGENES
from biovnn_core.model.model import Model
from biovnn_core.reference.genes import identify

LOST, MUTATED, AMPLIFIED = LESIONS = ("lost", "mutated", "amplified")
# A log2 ratio beyond this is under half, or over twice, the neutral number of copies.
COPY_CUT = 1
# Expression stands out this many robust standard deviations from the median of all lines.
EXPRESSION_CUT = 3
# No logarithm of expression is this high.
HIGHEST_LOG = 50
_WELL_KNOWN = {LOST: ["SMARCA4", "ARID1A", "RB1"], MUTATED: ["KRAS", "BRAF", "TP53"], AMPLIFIED: ["MYCN", "ERBB2"]}
_NEEDS = {
    LOST: "expression, copy number or inactivating mutations",
    MUTATED: "mutations",
    AMPLIFIED: "copy number or expression",
}


@dataclass(frozen=True)
class Lesion:
    """What has happened to a gene: ``kind`` is one of ``LESIONS``."""

    kind: str
    gene: str


def lesion_genes(model: Model, kind: str) -> list[str]:
    """The genes of which the model has something that could show this kind of lesion."""
    kinds = {LOST: [EXPRESSION, COPY_NUMBER, MUTATION], MUTATED: [MUTATION], AMPLIFIED: [EXPRESSION, COPY_NUMBER]}[kind]
    tables = model.dataset.measurements
    return sorted({gene for each in kinds if each in tables for gene in tables[each].columns.tolist()})


def usual_gene(model: Model, kind: str) -> str:
    """A gene to start with: a well-known one, if the model has it."""
    genes = lesion_genes(model, kind)
    if not genes:
        raise InputError(f"This model has no {_NEEDS[kind]}. Train one with them, or give the lines as a list.")
    return next((gene for gene in _WELL_KNOWN[kind] if gene in genes), genes[0])


def find_lesion(model: Model, lesion: Lesion) -> Lesion:
    """The lesion under its gene's approved symbol, or an error that says why the model cannot show it."""
    gene = identify(lesion.gene)[0]
    if gene is None:
        raise unknown("gene", lesion.gene, lesion_genes(model, lesion.kind))
    found = Lesion(lesion.kind, gene)
    if not _signs(model.dataset.measurements, len(model.folds), found):
        raise InputError(
            f"This model has no {_NEEDS[lesion.kind]} of {gene}, so it cannot tell which lines have {lesion.kind} it. "
            "Train one with files that cover the gene, or give the lines as a list."
        )
    return found


def lesion_calls(model: Model, lesion: Lesion) -> tuple[pd.Series, str]:
    """For each screened line 1 with the lesion, 0 without and NaN if that is not known; and the rule, in words.

    One sign is enough to have it. To be without it, a line must have been measured for every sign.
    """
    signs = _signs(model.dataset.measurements, len(model.folds), lesion)
    return _calls(pd.DataFrame(signs).iloc[: len(model.folds)], lesion, "lines")


def sample_lesion_calls(tables: Measurements, lesion: Lesion) -> tuple[pd.Series, str]:
    """:func:`lesion_calls` for new samples, by their own measurements."""
    found = Lesion(lesion.kind, identify(lesion.gene)[0] or lesion.gene)
    signs = _signs(tables, len(tables[EXPRESSION]), found)
    if not signs:
        raise InputError(f"The samples have no {_NEEDS[found.kind]} of {found.gene}. Add a file that covers the gene.")
    return _calls(pd.DataFrame(signs), found, "samples")


def _calls(signs: pd.DataFrame, lesion: Lesion, noun: str) -> tuple[pd.Series, str]:
    calls = signs.max(axis="columns").where((signs == 1).any(axis="columns") | signs.notna().all(axis="columns"))
    ways = " or ".join(f"{sign} ({shown.sum():,.0f} {noun})" for sign, shown in signs.items())
    rule = f"{lesion.gene} counts as {lesion.kind} with {ways}."
    if unsure := calls.isna().sum():
        rule += f" {noun.capitalize()} that were not measured for this are on neither side: {unsure:,}."
    return calls, rule


def _signs(tables: Measurements, counted: int, lesion: Lesion) -> dict[str, pd.Series]:
    """Whether each line shows each sign of a lesion that the model can see, by the sign in words."""
    gene, signs = lesion.gene, {}
    mutations, copies, expression = (
        _measured(tables.get(kind), counted, gene) for kind in (MUTATION, COPY_NUMBER, EXPRESSION)
    )

    def add(sign: str, values: pd.Series, is_shown: pd.Series) -> None:
        signs[sign] = is_shown.astype(float).where(values.notna())

    # An oncogene's mutations activate it.
    if mutations is not None and (lesion.kind == MUTATED or (lesion.kind == LOST and gene not in ONCOGENES)):
        add("a mutation", mutations, mutations == 1)
    if copies is not None and lesion.kind == LOST:
        add("under half the neutral copy number", copies, copies < -COPY_CUT)
    if copies is not None and lesion.kind == AMPLIFIED:
        add("over twice the neutral copy number", copies, copies > COPY_CUT)
    if expression is not None and lesion.kind != MUTATED:
        if tables[EXPRESSION].iloc[0].max() > HIGHEST_LOG:
            expression = np.log2(expression.clip(lower=0) + 1)
        scores, far = _robust_scores(expression), f"expression {EXPRESSION_CUT} robust standard deviations"
        if lesion.kind == LOST:
            add(f"{far} below the median", scores, scores < -EXPRESSION_CUT)
        elif copies is None:
            add(f"{far} above the median, for want of its copy number", scores, scores > EXPRESSION_CUT)
    return signs


def _measured(table: pd.DataFrame | None, counted: int, gene: str) -> pd.Series | None:
    if table is None or gene not in table or table[gene].iloc[:counted].isna().all():
        return None
    return table[gene]


def _robust_scores(expression: pd.Series) -> pd.Series:
    """Distances from the median, in standard deviations that the lines with a lesion do not widen."""
    distance = expression - expression.median()
    # A gene that is silent in most lines has no median deviation to speak of.
    deviation = max(1.4826 * distance.abs().median(), distance.std() / 3)
    return distance / (deviation or 1)
