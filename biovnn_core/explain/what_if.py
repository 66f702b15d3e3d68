"""What a line or sample would be predicted to need if a gene were mutated or lost, or were so no longer."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from biovnn_core.common.errors import InputError, unknown
from biovnn_core.data.features import COPY_NUMBER, EXPRESSION, MUTATION, Feature
from biovnn_core.data.variants import ONCOGENES
from biovnn_core.explain.answer import listed
from biovnn_core.model.model import Model, Profile
from biovnn_core.model.outputs import mean_probability
from biovnn_core.reference.genes import identify

MUTATED, LOST, WILD_TYPE, RESTORED = "mutated", "lost", "wild type", "restored"
type Genes = str | Sequence[str]


class Change(NamedTuple):
    """A gene's new ``state``, the inputs that it sets by their position, and that in words."""

    gene: str
    state: str
    values: dict[int, float]
    sentence: str


def what_if(
    model: Model, profile: Profile, *, mutate: Genes = (), lose: Genes = (), wild_type: Genes = (), restore: Genes = ()
) -> pd.DataFrame:
    """Each target's prediction ``before`` and ``after`` genes are changed by hand, the largest ``change`` first.

    This rests on association across lines, and is no experiment: all other genes keep their values.

    Parameters
    ----------
    mutate, wild_type
        Genes that get a mutation, or have theirs taken away.
    lose, restore
        Genes that are lost, or are so no longer, in whichever of expression, copy number and mutation the model uses.

    Examples
    --------
    >>> what_if(model, model.profile("MCF7"), lose="SMARCA4").index[0]
    'SMARCA2'
    """
    asked = {MUTATED: mutate, LOST: lose, WILD_TYPE: wild_type, RESTORED: restore}
    return moved_predictions(model, profile, find_changes(model, profile, asked))


def moved_predictions(model: Model, profile: Profile, changes: list[Change]) -> pd.DataFrame:
    """The table of :func:`what_if`."""
    inputs = profile.inputs.clone()
    for change in changes:
        for column, value in change.values.items():
            inputs[0, column] = value
    before, after = (mean_probability(profile.networks, each)[0] for each in (profile.inputs, inputs))
    table = pd.DataFrame({"before": before, "after": after, "change": after - before}, model.targets.index)
    table = table.join(model.targets[["auroc", "predictable", "drugs"]])
    return table.sort_values("change", key=abs, ascending=False, kind="stable")


def find_changes(model: Model, profile: Profile, asked: dict[str, Genes]) -> list[Change]:
    """The changes for the genes of each state. Genes may also be given as one text, between commas or spaces."""
    changes: dict[str, Change] = {}
    for state, names in asked.items():
        for name in re.findall(r"[^\s,;]+", names if isinstance(names, str) else ",".join(names)):
            change = _change(model, profile, _find(model, name), state)
            if changes.setdefault(change.gene, change).state != state:
                raise InputError(f"{change.gene} is given as {changes[change.gene].state} and as {state}. Choose one.")
    if not changes:
        raise InputError("Name a gene to mutate, lose, make wild type or restore.")
    return list(changes.values())


def carried_mutations(model: Model, profile: Profile) -> list[str]:
    """The genes that are mutated in a line or sample, among those whose mutation the model uses."""
    values = zip(model.blueprint.features, profile.inputs[0].tolist(), strict=True)
    return [feature.name for feature, value in values if feature.kind == MUTATION and value == 1]


def _find(model: Model, name: str) -> str:
    genes = {feature.name for feature in model.blueprint.features if feature.kind in (EXPRESSION, MUTATION)}
    if (gene := name if name in genes else identify(name)[0]) is None:
        raise unknown("gene", name, genes)
    return gene


def _change(model: Model, profile: Profile, gene: str, state: str) -> Change:
    features, kinds = model.blueprint.features, [MUTATION]
    if state in (LOST, RESTORED):
        # An oncogene's mutations activate it, so they are no part of its loss.
        kinds = [EXPRESSION, COPY_NUMBER] if gene in ONCOGENES else [EXPRESSION, COPY_NUMBER, MUTATION]
    elif MUTATION not in model.genotype_kinds:
        raise InputError(f"{model.name} was trained without mutation data. Only a loss can be set or taken away.")
    columns = {kind: features.index(Feature(kind, gene)) for kind in kinds if Feature(kind, gene) in features}
    if not columns:
        unused = listed([kind.replace("_", " ") for kind in kinds], "or")
        raise InputError(f"No target of this model uses the {unused} of {gene}, so no prediction would move.")
    values, steps = {}, dict[str, list[str]]()
    for kind, column in columns.items():
        now = float(profile.inputs[0, column])
        value, words = _setting(kind, state, now, model.inputs[:, column].numpy())
        if value != now:
            values[column] = value
            steps.setdefault(words, []).append(kind.replace("_", " ") + (" (not measured)" if np.isnan(now) else ""))
    if not values:
        already = f"has not lost {gene}" if state == RESTORED else f"has {gene} {state} already"
        return Change(gene, state, values, f"{profile.name} {already}.")
    done = ", and its ".join(f"{listed(names)} to {words}" for words, names in steps.items())
    return Change(gene, state, values, f"This sets {gene}'s {done}.")


def _setting(kind: str, state: str, now: float, lines: np.ndarray) -> tuple[float, str]:
    """An input's new value. A loss goes no further than in some line, since the networks have seen nothing lower."""
    if kind == MUTATION:
        return (1.0, "present") if state in (MUTATED, LOST) else (0.0, "absent")
    if state == LOST:
        return float(np.fmin(now, np.nanmin(lines))), "the lowest of any line"
    if kind == COPY_NUMBER:
        return float(np.fmax(now, 0)), "neutral"
    # The median would be a loss itself for a gene that half of the lines have lost.
    return float(np.fmax(now, np.nanquantile(lines, 0.75))), "the lines' upper quartile"
