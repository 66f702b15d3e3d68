"""The words for a target's outcome: lines depend on a gene, and are sensitive to a drug."""

from typing import NamedTuple

from biovnn_core.data.read_reports import some
from biovnn_core.model.model import Model
from biovnn_core.reference.genes import gene_name


class Terms(NamedTuple):
    """What the outcome is called, its two classes, what lines do, its unit, and an axis title with the cut."""

    noun: str
    yes: str
    no: str
    verb: str
    unit: str = ""
    measured: str = ""


KNOCK_OUT = Terms("dependency", "dependent", "nondependent", "depend on")
DRUG = Terms("sensitivity", "sensitive", "insensitive", "respond to")


def terms_of(model: Model, target: str) -> Terms:
    """A target's words."""
    outcome = model.measured
    terms = DRUG if target in outcome.drugs else KNOCK_OUT
    return terms._replace(unit=outcome.scale_of(target).name, measured=outcome.label_of(target))


def name_own_genes(model: Model, target: str) -> str:
    """A gene's symbol, or a drug's known targets, for a label."""
    return some(sorted(model.measured.genes_behind(target)), most=2) or "a known target"


def describe_target(model: Model, target: str) -> str:
    """A gene's long name, or what a drug acts on."""
    if target not in model.measured.drugs:
        return gene_name(target)
    genes = sorted(model.measured.genes_behind(target))
    return f"drug against {some(genes)}" if genes else "drug"
