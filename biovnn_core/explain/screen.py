"""Any screened gene, whether or not it is a target: what was measured, and why it is not predicted."""

import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.data.drug_names import find_drug, find_gene_or_drug
from biovnn_core.data.read_reports import some
from biovnn_core.explain.lines import UNKNOWN
from biovnn_core.model.model import Model
from biovnn_core.reference.genes import identify
from biovnn_core.training.selection import FEWEST_PER_CLASS

NOT_CHOSEN = "it is not among the targets that this model was trained on"


def find_screened(model: Model, name: str) -> str:
    """The screened gene or drug that a name stands for, or an error that says why the model has no screen of it."""
    screened, drugs, symbol = model.dataset.screen.values.columns, model.measured.drugs, identify(name)[0]
    if name in screened or symbol is None or symbol in screened or find_drug(name, drugs):
        return find_gene_or_drug(name, screened, drugs)
    reason = "it was not screened in the model's data"
    if holds_targets_only(model):
        reason = f"{NOT_CHOSEN}, and version 0.1 kept the screen of those alone. Train it again to open every gene"
    if against := [drug for drug, known in drugs.items() if symbol in known.genes]:
        reason += f". Drugs against it were: {some(against)}"
    raise InputError(f"This model has no target {symbol}: {reason}.")


def holds_targets_only(model: Model) -> bool:
    """Whether the rest of the screen was dropped when the model was stored."""
    return model.manifest.trained_in_format == 1


def why_no_target(model: Model, gene: str) -> str:
    """The reason that a screened gene is not predicted, as a clause.

    Examples
    --------
    >>> why_no_target(model, "PLK1")
    'every line needs PLK1'
    """
    gene = find_screened(model, gene)
    dependent = screen_values(model, gene)["dependent"]
    needing, others = int(dependent.sum()), int((~dependent).sum())
    if dependent.empty:
        return f"no line with expression was screened for {gene}"
    if needing == 0:
        reason = f"no line depends on {gene}"
    elif others == 0:
        reason = f"every line needs {gene}"
    elif needing < FEWEST_PER_CLASS:
        reason = f"only {needing} {'line depends' if needing == 1 else 'lines depend'} on it"
    elif others < FEWEST_PER_CLASS:
        reason = f"every line but {others} needs {gene}"
    else:
        return NOT_CHOSEN
    # Any gene can be made a target by naming it, however few lines need it.
    return f"{reason}, and {NOT_CHOSEN}" if isinstance(model.manifest.settings.targets, tuple) else reason


def screen_values(model: Model, gene: str) -> pd.DataFrame:
    """By line that was screened for any gene: its ``name``, ``lineage``, the ``measured`` value and ``dependent``.

    The most dependent line comes first.

    Examples
    --------
    >>> int(screen_values(model, "TP53")["dependent"].sum())
    0
    """
    gene = find_screened(model, gene)
    screen = model.dataset.screen.take(targets=[gene])
    order = screen.graded[gene].dropna().sort_values(ascending=False, kind="stable").index
    return model.lines.loc[order, ["name"]].assign(
        lineage=model.lines["lineage"].fillna(UNKNOWN).reindex(order),
        measured=screen.values[gene].reindex(order),
        dependent=screen.calls[gene].reindex(order) == 1,
    )
