"""The paper's network, its dense control, and their training loop."""

from biovnn_core.architectures.record import Architecture

PAPER = Architecture(
    title="The paper's network: an hour or so on a CPU",
    network_name=f"{__name__}.network:PaperNetwork",
    fit_name=f"{__name__}.descent:fit",
    explains=("pathways", "link weights", "first layer"),
    follows_paper=True,
)
DENSE = Architecture(
    title="The paper's dense control: many hours on a CPU",
    network_name=f"{__name__}.dense:DenseNetwork",
    fit_name=f"{__name__}.descent:fit",
    explains=("first layer", "clusters"),
    follows_paper=True,
    is_control=True,
)
