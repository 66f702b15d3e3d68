"""The default network, and everything that fits it."""

from biovnn_core.architectures.record import Architecture

ADDITIVE = Architecture(
    title="Additive: the most accurate, in about a minute",
    network_name=f"{__name__}.network:AdditiveNetwork",
    fit_name=f"{__name__}.fitting:fit",
    explains=("drivers", "pathways"),
    takes_ranks=True,
    refits=True,
    folds_side_by_side=True,
    inner_folds=3,
)
