"""What a stored model can gain without being trained again."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from biovnn_core.common.errors import InputError
from biovnn_core.model.model import Model
from biovnn_core.reference.knowledge import Reference, read_reference
from biovnn_core.storage import store


def add_reference(name: str, reference: Reference | str | Path) -> Model:
    """Give a stored model the reactions and drugs of a reference folder, and return it.

    Whatever the folder lacks stays as it is, and so do the model's pathways, targets and predictions.

    >>> add_reference("depmap-24Q4", "reference").targets["drugs"]
    """
    model = store.load(name)
    if not isinstance(reference, Reference):
        reference = read_reference(reference)
    if reference.reactions.empty and reference.drugs.empty:
        raise InputError(
            f"The reference has no reactions and no drugs, so {name} is unchanged. "
            "They come from NCBI2ReactomeReactions.txt and DGIdb's interactions.tsv."
        )
    screened = model.dataset.screen.values.columns
    if not reference.reactions.empty:
        model = replace(model, reactions=reference.reactions)
    if not reference.drugs.empty:
        model = replace(model, drugs=reference.drugs[reference.drugs["gene"].isin(screened)])
    if reference.druggable is not None:
        model = replace(model, druggable=reference.druggable.intersection(screened))
    added = f"A reference was added on {datetime.now(UTC):%Y-%m-%d}. With it the model has {describe_reference(model)}."
    report = [*model.manifest.report, added]
    return store.update(replace(model, manifest=model.manifest.model_copy(update={"report": report})))


def describe_reference(model: Model) -> str:
    """How many reactions, drugs and druggable targets a model has."""
    counts = {"reaction": model.reactions["reaction_id"].nunique(), "drug": model.drugs["drug"].nunique()}
    if model.druggable is not None:
        counts["druggable target"] = len(model.druggable.intersection(model.blueprint.targets))
    return ", ".join(f"1 {what}" if count == 1 else f"{count:,} {what}s" for what, count in counts.items())
