"""Views of a gene's drugs, and of a screened drug's genes."""

from biovnn_core.common.errors import InputError, unknown
from biovnn_core.data.drug_names import find_drug
from biovnn_core.data.read_reports import count
from biovnn_core.explain.drugs import gene_drugs
from biovnn_core.figures.chart import Table
from biovnn_core.model.gene_drugs import AIMED, DRUG_NOTICE, FOLLOWS, FOLLOWS_FDR, INHIBITOR, OTHER
from biovnn_core.model.model import Model

MEANINGS = {
    FOLLOWS: "lines that need the gene more respond to the drug more, beyond their lineage and their sensitivity to "
    f"drugs in general (r, at q below {FOLLOWS_FDR}); that need not mean that the drug binds it",
    INHIBITOR: "DGIdb's interaction type says so; its score, then approval, gives the order",
    AIMED: "the screen names the gene as the drug's target, and nothing else here confirms it",
}
COLUMNS = ["kind", "r", "q", "lines", "known_target", "interaction", "score", "approved"]


def named(model: Model, name: str) -> str:
    """The screened drug that a name stands for, even if a gene has that name too."""
    if not model.measured.drugs:
        raise InputError(f"{model.name} was trained without a drug screen. Train a model with --drugs.")
    if found := find_drug(name, model.measured.drugs):
        return found
    raise unknown("drug", name, model.measured.drugs)


def evidence(model: Model, target: str) -> Table:
    """The drugs that something speaks for, or a drug's genes. The caption counts the rest."""
    is_drug, pairs = target in model.measured.drugs, gene_drugs(model, target)
    rows, others = pairs[pairs["kind"] != OTHER], int((pairs["kind"] == OTHER).sum())
    listed, has_both = "gene" if is_drug else "drug", 0 < len(model.measured.drugs) < len(model.targets)
    sentences = [f"{kind}: {meaning}." for kind, meaning in MEANINGS.items() if (rows["kind"] == kind).any()]
    if is_drug and rows.empty:
        sentences.append(f"No target gene of {target} is known here, and its response follows no screened gene.")
    elif not is_drug and has_both and target in model.targets.index and not (rows["kind"] == FOLLOWS).any():
        sentences.append(f"No screened drug's response follows {target} dependency.")
    if others:
        counted = count(others, f"other {listed}" if len(rows) else listed)
        reason = "none of them as a direct inhibitor" if _has_types(model) else _NOTHING_TO_RANK_BY
        sentences.append(f"DGIdb lists {counted} for {target}, {reason}.")
    elif rows.empty and not is_drug:
        sentences.append(_NO_DGIDB if model.drugs.empty else f"DGIdb lists no drug for {target}.")
    columns = [listed, *(column for column in COLUMNS if rows[column].notna().any())]
    if not rows["known_target"].any():
        columns = [column for column in columns if column != "known_target"]
    rows = rows.assign(notice=DRUG_NOTICE).set_index(listed)
    return Table(f"{target}: {listed}s", " ".join([*sentences, DRUG_NOTICE]), rows, columns)


def others(model: Model, gene: str) -> Table:
    """The rest of a gene's drugs by DGIdb's score; none where the reference gives nothing to rank them by."""
    rows = model.gene_drugs.query("gene == @gene and kind == @OTHER").assign(notice=DRUG_NOTICE).set_index("drug")
    caption = "A listed drug need not inhibit the gene, nor be selective for it."
    rows = rows if _has_types(model) else rows.head(0)
    return Table(f"{gene}: other drugs", caption, rows, ["drug", "interaction", "score", "approved"])


_NO_DGIDB = "This model has no drugs from DGIdb. Add them with 'biovnn add-reference', or under Models > Provenance."
_NOTHING_TO_RANK_BY = (
    "but this model's reference has no interaction types or scores to tell an inhibitor from a chance mention, so "
    "they are not named. A current DGIdb has both: add it with 'biovnn add-reference', or under Models > Provenance"
)


def _has_types(model: Model) -> bool:
    return bool(model.gene_drugs[["interaction", "score"]].notna().any(axis=None))
