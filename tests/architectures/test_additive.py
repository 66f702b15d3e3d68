"""The additive network against a loop over pathways, on random hierarchies."""

import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from biovnn_core.architectures.additive.network import AdditiveNetwork
from biovnn_core.architectures.additive.sparse import Causes, Weights
from biovnn_core.architectures.base import Blueprint
from biovnn_core.data.features import EXPRESSION, features_of
from biovnn_core.reference.hierarchy import ROOT, Hierarchy


def random_network(seed, pathways):
    """Target B has a gene, a pathway and a lineage as drivers, and a weak effect."""
    random = np.random.default_rng(seed)
    genes = [f"G{number}" for number in range(30)]
    sets = {f"P{number}": random.choice(genes, random.integers(1, 8)).tolist() for number in range(pathways)}
    relations = [(f"P{up}", f"P{down}") for up in range(pathways) for down in range(up) if random.random() < 0.3]
    hierarchy = Hierarchy.build(sets, relations)
    genes = sorted(hierarchy.genes[ROOT])
    anchors = torch.tensor(random.random((12, len(genes))), dtype=torch.float32)
    network = AdditiveNetwork(Blueprint(hierarchy, features_of(EXPRESSION, genes), ["A", "B"], [], ["Skin"]), anchors)
    network.fit_scaling(anchors)
    for parameter in network.parameters():
        parameter.copy_(torch.tensor(random.normal(0, 0.1, parameter.shape)))
    place, skin = int(random.integers(pathways)), len(genes)
    entries = [(0, 0, 0), (5, skin, skin), (-1, skin - 1, skin - 1)]
    entries += [(1, skin + 1 + place, genes.index(gene)) for gene in hierarchy.genes[hierarchy.ids[place]]]
    slot, candidate, column = torch.tensor(entries).T
    values = torch.tensor(random.normal(size=len(slot)), dtype=torch.float32)
    named = torch.tensor([0, 1, 3])
    network.set_drivers(
        Causes(torch.ones(3).long(), slot[named], candidate[named], torch.ones(3)),
        Weights(torch.ones_like(slot), slot, candidate, column, values),
    )
    return network, torch.where(anchors[:5] < 0.1, torch.nan, anchors[:5].flip(0)), hierarchy.ids[place]


@settings(derandomize=True, database=None, max_examples=25, deadline=None)
@given(st.integers(0, 10**6), st.integers(1, 12))
def test_states_follow_the_hierarchy_and_are_what_the_prediction_is_read_from(seed, pathways):
    network, inputs, _ = random_network(seed, pathways)
    hierarchy, links = network.blueprint.hierarchy, network.link_contributions(inputs, 1)
    expected = {}
    for place, pathway in enumerate(hierarchy.ids):
        own = network.link_pathway == place
        assert {network.blueprint.genes[gene] for gene in network.link_feature[own]} == hierarchy.direct_genes[pathway]
        children = sorted(hierarchy.children[pathway], key=hierarchy.position.get)
        shares = [expected[child][:, -1:] / len(hierarchy.parents[child]) for child in children]
        received = torch.cat([links[:, own], *shares], dim=1)
        expected[pathway] = torch.cat([received, received.sum(1, keepdim=True)], dim=1)

    torch.testing.assert_close(network.states(inputs, 1), torch.cat(list(expected.values()), dim=1))
    assert network.unit_pathway.bincount().tolist() == [state.shape[1] for state in expected.values()]
    assert not torch.allclose(network.states(inputs, 0), network.states(inputs, 1))
    log_odds = network.baseline(1) + expected[ROOT][:, -1]
    torch.testing.assert_close(network(inputs, 1), log_odds)
    torch.testing.assert_close(network.log_odds(inputs)[:, 1], log_odds)
    weights, levels = network.contributions(inputs, 1)
    torch.testing.assert_close(network.baseline(1) + weights @ levels, log_odds)


@settings(derandomize=True, database=None, max_examples=25, deadline=None)
@given(st.integers(0, 10**6), st.integers(1, 12))
def test_drivers_are_terms_of_the_prediction_and_a_pathways_weights_stay_under_it(seed, pathways):
    network, inputs, pathway = random_network(seed, pathways)
    hierarchy, drivers = network.blueprint.hierarchy, network.drivers(1)
    gene = network.blueprint.genes[0]
    assert [driver.causes[0][:2] for driver in drivers] == [
        ("expression", gene),
        ("pathway", pathway),
        ("lineage", "Skin"),
    ]
    assert set(drivers[1].carriers) == hierarchy.genes[pathway]
    below = [pathway]
    for each in below:
        below += hierarchy.children[each]
    assert {hierarchy.ids[place] for place in network.link_pathway[drivers[1].link_weights != 0]} <= set(below)

    whole, terms = network(inputs, 1), sum(network.weighted_sum(inputs, driver.feature_weights) for driver in drivers)
    by_links = network.activate(inputs)[:, network.link_feature] @ sum(driver.link_weights for driver in drivers)
    torch.testing.assert_close(by_links, terms)
    network.weight_value[network.weight_slot >= 0] = 0
    torch.testing.assert_close(network.log_odds(inputs)[:, 1] + terms, whole)
    assert network.drivers(0) == []
