"""What a user typed, as the thing in a model that it names, or the reason why not."""

from collections.abc import Collection

from biovnn_core.common.errors import InputError, unknown
from biovnn_core.model.model import Model
from biovnn_core.model.preprocessing import Samples
from biovnn_core.reference.genes import approved, find_gene


def find_target(model: Model, name: str) -> str:
    """The target that a name stands for."""
    if (symbol := _gene_outside(name, model.targets.index)) is not None:
        raise InputError(f"This model has no target {symbol}: it predicts {len(model.targets):,} other genes.")
    return model.find_target(name)


def find_feature(model: Model, name: str) -> str:
    """The measured gene that a name stands for."""
    if (symbol := _gene_outside(name, model.expression.columns)) is not None:
        raise InputError(f"This model's data have no expression of {symbol}.")
    return find_gene(name, model.expression.columns)


def _gene_outside(name: str, among: Collection[str]) -> str | None:
    [symbol] = approved([name])
    return None if name in among or symbol in among else symbol


def find_pathway(model: Model, name: str) -> str:
    """The id of the one pathway with this id or name, in any case and spacing."""
    names, wanted = model.hierarchy.names, name.casefold().split()
    found = [key for key, title in names.items() if wanted in (key.casefold().split(), title.casefold().split())]
    if len(found) > 1 and name not in names:
        raise InputError(f"Several pathways are named {name!r}: {', '.join(found)}. Give the id.")
    return found[0] if len(found) == 1 else model.find_pathway(name)


def find_sample(samples: Samples, name: str) -> str:
    """The sample with this name, in another case too if only one fits."""
    names = samples.coverage.index
    found = [name] if name in names else [other for other in names if other.casefold() == name.casefold()]
    if len(found) != 1:
        raise unknown("sample", name, names)
    return found[0]
