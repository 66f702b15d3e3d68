"""Views for planning an experiment: which lines to take, and what a lesion would change."""

from biovnn_core.explain.answer import listed
from biovnn_core.explain.panel import CONTROL, PANEL_SIZE, UNSCREENED, bench_panel
from biovnn_core.explain.terms import terms_of
from biovnn_core.explain.what_if import LOST, Genes, find_changes, moved_predictions
from biovnn_core.figures.chart import Chart, Table
from biovnn_core.figures.what_if import LEAST_CHANGE, moves
from biovnn_core.model.model import Model, Profile

ASSOCIATION = "A what-if that rests on association across cell lines, not on an experiment: other genes do not react."


def panel(model: Model, gene: str, size: int = PANEL_SIZE) -> Table:
    """Dependent lines, their controls and the likeliest unscreened lines, with their drivers' values."""
    table, terms = bench_panel(model, gene, size=size), terms_of(model, gene)
    sentences = [
        f"Each line that the screen found {terms.yes} is followed by a control of its lineage that is not. The last "
        f"rows are the likeliest unscreened lines. {terms.measured}."
    ]
    dependent = table.loc[table["role"] == terms.yes.capitalize(), "name"]
    if dependent.empty:
        sentences.append(f"No screened line depends on {gene}.")
    if alone := [name for name in dependent if name not in set(table.loc[table["role"] == CONTROL, "matches"])]:
        sentences.append(f"No control of the same lineage is left for {listed(alone)}.")
    if UNSCREENED not in set(table["role"]):
        sentences.append(f"Every line has been screened for {gene}.")
    if table.columns[-1] != "predicted":
        sentences.append("The last columns are the drivers, or a pathway's leading genes; percentiles are among lines.")
    return Table(f"{gene}: a panel for the bench", " ".join(sentences), table, list(table.columns))


def what_if(model: Model, profile: Profile, asked: dict[str, Genes]) -> Chart:
    """The predictions that move when the genes ``asked`` for are given each state."""
    changes = find_changes(model, profile, asked)
    table = moved_predictions(model, profile, changes)
    sentences = [change.sentence for change in changes]
    moved = int((table["change"].abs() >= LEAST_CHANGE).sum())
    if any(change.values for change in changes) and not table["change"].any():
        sentences.append(f"No target uses this in the network that predicts {profile.name}.")
    sentences.append(f"Predictions that move by {LEAST_CHANGE} or more: {f'{moved:,}' if moved else 'none'}.")
    sentences += [
        f"{change.gene} itself rises, as lines with less of it need it more; no cell needs a gene that is gone."
        for change in changes
        if change.state == LOST and table["change"].get(change.gene, 0) >= LEAST_CHANGE
    ]
    title = f"What if {profile.name} had {listed([f'{change.gene} {change.state}' for change in changes])}"
    return moves(table, title, " ".join([ASSOCIATION, *sentences]))
