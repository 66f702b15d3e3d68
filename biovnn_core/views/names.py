"""What a user typed, as the thing in a model that it names, or the reason why not."""

from biovnn_core.common.errors import InputError, unknown
from biovnn_core.explain import features
from biovnn_core.explain.screen import find_screened
from biovnn_core.model.model import Model
from biovnn_core.model.preprocessing import Samples
from biovnn_core.views.screen import no_target


def find_target(model: Model, name: str) -> str:
    """The target that a name stands for, or the reason why that gene is none."""
    gene = find_screened(model, name)
    if gene not in model.targets.index:
        raise InputError(f"{no_target(model, gene)} The Gene page and 'biovnn measured' show its screen.")
    return gene


def find_feature(model: Model, name: str) -> str:
    """The label of the measurement that a name stands for."""
    return features.find_feature(model, name).label


def find_sample(samples: Samples, name: str) -> str:
    """The sample with this name, in another case too if only one fits."""
    names = samples.coverage.index
    found = [name] if name in names else [other for other in names if other.casefold() == name.casefold()]
    if len(found) != 1:
        raise unknown("sample", name, names)
    return found[0]
