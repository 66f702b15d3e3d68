import torch

from biovnn_core.architectures.base import Blueprint
from biovnn_core.architectures.paper.network import PaperNetwork
from biovnn_core.common.settings import Settings
from biovnn_core.data.features import EXPRESSION, features_of
from biovnn_core.reference.hierarchy import Hierarchy

GENES = [f"G{number}" for number in range(400)]


def visible(rule, expression=None):
    """The features that each target sees, where a gene's spread grows with its number."""
    sets = {"small": GENES[:30], "large": GENES[:250], "apart": [*GENES[250:], "unmeasured"]}
    blueprint = Blueprint(
        Hierarchy.build(sets), features_of(EXPRESSION, [*GENES, "alone"]), ["G0", "unmeasured", "alone", "nowhere"]
    )
    if expression is None:
        expression = spread_by_number()
    network = PaperNetwork(blueprint, Settings(mask_rule=rule))
    network.initialise(expression, torch.Generator())
    return [row.nonzero().flatten().tolist() for row in network.mask]


def spread_by_number():
    return torch.linspace(-1, 1, 8)[:, None] * torch.arange(1, 402)


def test_the_code_takes_up_to_100_new_genes_from_each_pathway_and_none_from_the_root():
    assert visible("code") == [[*range(30), *range(150, 250)], [*range(300, 400)], [400], []]


def test_the_text_stops_at_100_genes_in_all():
    assert visible("text") == [[*range(30), *range(180, 250)], [*range(300, 400)], [400], []]


def test_spread_ignores_an_outlier_and_gaps_and_puts_an_unmeasured_gene_last():
    expression = spread_by_number()
    expression[-1, 40] = 1e6
    expression[3:5, 240] = torch.nan
    expression[:, 249] = torch.nan
    assert visible("code", expression)[0] == [*range(30), *range(149, 249)]
