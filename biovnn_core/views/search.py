"""One search over everything that a model knows by name."""

from contextlib import suppress
from typing import Literal, NamedTuple

from biovnn_core.common.errors import InputError, unknown
from biovnn_core.data.drug_names import drugs_named, find_drug
from biovnn_core.explain.cache import cached
from biovnn_core.explain.screen import find_screened
from biovnn_core.explain.terms import describe_target
from biovnn_core.model.model import Model
from biovnn_core.reference.genes import approved, gene_name, other_symbols
from biovnn_core.reference.hierarchy import ROOT


class Found(NamedTuple):
    """What a name stands for. A "listed drug" was not screened: DGIdb names it for some of the targets."""

    kind: Literal["gene", "drug", "listed drug", "line", "pathway"]
    id: str


def find(model: Model, name: str) -> Found:
    """The gene, drug, cell line or pathway that a name stands for.

    A gene's own symbol comes first and its other names last, since many a line or a drug is spelt like one of those.

    Examples
    --------
    >>> find(model, "her2")
    Found(kind='gene', id='ERBB2')
    """
    [symbol], pathways = approved([name]), model.hierarchy.names.items()
    if symbol and symbol in _genes(model) and symbol.upper() == name.upper():
        return Found("gene", symbol)
    if drug := find_drug(name, model.measured.drugs):
        return Found("drug", drug)
    with suppress(InputError):
        return Found("line", model.find_line(name))
    if any(name.casefold().split() == title.casefold().split() for pair in pathways for title in pair):
        return Found("pathway", model.find_pathway(name))
    if listed := drugs_named([name], _listed_drugs(model))[name]:
        return Found("listed drug", listed[0])
    if symbol or name in _genes(model):
        return Found("gene", find_screened(model, name))
    raise unknown("gene, drug, cell line or pathway", name, [title for _, title, *_ in entries(model)])


@cached
def entries(model: Model) -> list[list[str]]:
    """All that can be found, each as its id, its name, what it is, and its other names."""
    lines = model.lines.sort_values("name")[["name", "lineage"]].fillna("")
    found = [
        *([gene, gene, _note("gene", gene_name(gene)), *other_symbols(gene)] for gene in _genes(model)),
        *([drug, drug, describe_target(model, drug)] for drug in model.measured.drugs),
        *([line, name, _note("cell line", lineage)] for line, name, lineage in lines.itertuples()),
        *([key, name, "pathway"] for key, name in model.hierarchy.names.items() if key != ROOT),
    ]
    screened = drugs_named(_listed_drugs(model), model.measured.drugs)
    return [*found, *([drug, drug, "drug in DGIdb"] for drug, fits in screened.items() if not fits)]


def target_in(model: Model, pathway: str) -> str | None:
    """The most surely predicted target among a pathway's genes, if it has one."""
    members = model.targets[model.targets.index.isin(model.hierarchy.genes[pathway])]
    return members["auroc_low"].fillna(0).idxmax() if len(members) else None


@cached
def _genes(model: Model) -> dict[str, None]:
    """The screened genes, with the best predicted first."""
    names = [*model.targets.sort_values("auroc_low", ascending=False).index, *model.dataset.screen.values.columns]
    return {name: None for name in names if name not in model.measured.drugs}


def _listed_drugs(model: Model) -> list[str]:
    return sorted(model.drugs.loc[model.drugs["gene"].isin(model.targets.index), "drug"].unique())


def _note(kind: str, detail: str) -> str:
    return f"{kind}: {detail}" if detail else kind
