"""How new samples were read, and what was found in them."""

import pandas as pd

from biovnn_core.explain.lines import ranked_dependencies
from biovnn_core.explain.neighbours import resemblance
from biovnn_core.explain.sample_notes import findings_sentence, genotype_notes, overrule_notes, resemblance_sentence
from biovnn_core.figures.chart import Table
from biovnn_core.model.model import Model, Profile
from biovnn_core.model.preprocessing import Samples

NAMED_SAMPLES, LEADING_TARGETS = 3, 20
ROUNDED = ("length_slope", "infiltrate", "confidence")


def reading_notes(model: Model, samples: Samples, *, sample: str | None = None) -> list[str]:
    """How each file was read, then what was found in its least familiar samples, or in one ``sample``."""
    near = resemblance(model, samples).sort_values("similarity", na_position="first")
    named = near.head(NAMED_SAMPLES) if sample is None else near.loc[[sample]]
    notes = [line for report in samples.reports for line in report.lines()]
    notes += [*genotype_notes(model, samples), *overrule_notes(samples.overrule)]
    notes += [resemblance_sentence(row) for _, row in named.iterrows()]
    if len(near) > len(named):
        notes.append(findings_sentence(near))
    return notes


def findings(near: pd.DataFrame) -> Table:
    """What was found in each sample, from ``resemblance``."""
    caption = "The infiltrate is a rough share of the RNA. A length slope of about 0.7 is that of counts."
    table = near.round(dict.fromkeys(ROUNDED, 2)).rename(columns={"length_slope": "length slope"})
    return Table("All samples", f"{findings_sentence(near)} {caption}", table)


def set_aside(model: Model, profile: Profile) -> Table:
    """The targets that would be among a sample's first, but for a caveat."""
    leading = ranked_dependencies(model, profile).nlargest(LEADING_TARGETS, "excess")
    caption = f"By excess alone these would be among the first {LEADING_TARGETS}. They are ranked last."
    columns = ["gene", "predicted", "typical", "excess", "caveat"]
    return Table("Set aside", caption, leading[leading["caveat"] != ""], columns)
