"""Sentences about what was found in new samples."""

import pandas as pd

from biovnn_core.data.read_reports import count
from biovnn_core.explain.answer import listed
from biovnn_core.model.corrections.corrector import Overrule
from biovnn_core.model.model import Model
from biovnn_core.model.preprocessing import Samples

ENOUGH_GENES, MOSTLY_INFILTRATE = 0.9, 0.55


def resemblance_sentence(row: pd.Series) -> str:
    """What was found in a sample, and what was done about it, from its row of ``resemblance``."""
    coverage = f"It has {row['coverage']:.0%} of the model's genes"
    if row["unlike"]:
        result = "It is predicted as an average line." if row["confidence"] == 0 else "Do not trust its predictions."
        return (
            f"{row.name} is unlike anything in training: the genes that all human cells express highly are not high "
            f"in it. Check that these are expression levels, under the right gene names. {result} {coverage}."
        )
    nearest = f"nearest line, {row['nearest']}, correlates at {row['similarity']:.2f}"
    if row["tissue"]:
        share = "" if pd.isna(row["infiltrate"]) else f", roughly {round(row['infiltrate'], 1) or 0.05:.0%} of it,"
        said = [
            f"{row.name} is read as tissue. Its stroma and immune cells{share} were taken out, and the predictions "
            f"are for the cancer cells. Their {nearest}."
        ]
        if row["infiltrate"] >= MOSTLY_INFILTRATE:
            said.append("In a lymphoma or a sarcoma those may be the cancer cells: then overrule this.")
    elif row["confidence"] < 1:
        said = [
            f"{row.name} lies further from the training lines than they do from each other, as another platform "
            f"does, so its expression counts at {row['confidence']:.0%} of full weight. Its {nearest}."
        ]
    else:
        said = [f"{row.name} resembles the training lines: its {nearest}."]
    if pd.isna(row["infiltrate"]) and not row["tissue"]:
        said.append("It shares too few marker genes with the model to tell whether it is tissue.")
    if row["length_slope"] > 0:
        said.append("Long genes read high in it, as in counts; that was taken out.")
    elif row["length_slope"] < 0:
        said.append("Long genes read lower in it than in training; that was taken out.")
    rest = "; the rest count for nothing, so its probabilities keep nearer the typical ones"
    return " ".join([*said, f"{coverage}{rest if row['coverage'] < ENOUGH_GENES else ''}."])


def findings_sentence(found: pd.DataFrame) -> str:
    """What was found in all samples together, from ``resemblance``."""
    counts = {
        "read as tissue": found["tissue"].sum(),
        "corrected for gene length": (found["length_slope"] != 0).sum(),
        "given less weight, as from another platform": ((found["confidence"] < 1) & ~found["unlike"]).sum(),
        f"with under {ENOUGH_GENES:.0%} of the model's genes": (found["coverage"] < ENOUGH_GENES).sum(),
        "unlike anything in training": found["unlike"].sum(),
    }
    said = "; ".join(f"{number:,} {what}" for what, number in counts.items() if number)
    return f"Of all {count(len(found), 'sample')}: {said or 'none was corrected'}."


def overrule_notes(overrule: Overrule) -> list[str]:
    """What was taken on the user's word."""
    said = []
    if overrule.tissue is not None:
        said.append("is read as tissue" if overrule.tissue else "is read as pure cancer cells")
    if overrule.length_bias is not None:
        said.append("is corrected for gene length" if overrule.length_bias else "is left uncorrected for gene length")
    if not overrule.shrink:
        said.append("counts at full weight")
    return [f"As you asked, every sample {' and '.join(said)}."] if said else []


def genotype_notes(model: Model, samples: Samples) -> list[str]:
    """How genotype was read, and how much of each kind the model could use."""
    notes, absent = list(samples.notes), []
    for kind in model.genotype_kinds:
        names, what = [name for each, name in model.blueprint.features if each == kind], kind.replace("_", " ")
        if kind not in samples.measurements:
            if names:
                absent.append(what)
        elif names:
            have = samples.measurements[kind].reindex(columns=names).notna().any().sum()
            notes.append(f"The samples have {have:,} of the model's {count(len(names), f'{what} feature')}.")
        else:
            notes.append(f"The {what} data changes nothing: in training, no target was found to depend on it.")
    if absent:
        notes.append(f"This model can also use {listed(absent)} data. None was given, so that counts as not measured.")
    return notes
