"""How new samples were read, and what was found in them."""

from biovnn_core.explain.neighbours import resemblance
from biovnn_core.explain.sample_notes import resemblance_sentence
from biovnn_core.model.model import Model
from biovnn_core.model.preprocessing import Samples

NAMED_SAMPLES = 3


def reading_notes(model: Model, samples: Samples, *, sample: str | None = None) -> list[str]:
    """How each file was read, then how near the training lines its least familiar samples lie, or one ``sample``."""
    near = resemblance(model, samples).sort_values("similarity")
    named = near.head(NAMED_SAMPLES) if sample is None else near.loc[[sample]]
    notes = [line for report in samples.reports for line in report.lines()]
    notes += [resemblance_sentence(row) for _, row in named.iterrows()]
    if len(near) > len(named):
        notes.append(f"Of all {len(near):,} samples, {near['unlike'].sum():,} are unlike anything in training.")
    return notes
