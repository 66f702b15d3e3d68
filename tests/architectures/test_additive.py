"""The additive network against a loop over pathways, on random hierarchies."""

import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from biovnn_core.architectures.additive.network import AdditiveNetwork
from biovnn_core.architectures.base import Blueprint
from biovnn_core.data.features import EXPRESSION, features_of
from biovnn_core.reference.hierarchy import ROOT, Hierarchy


def random_network(seed, pathways):
    random = np.random.default_rng(seed)
    genes = [f"G{number}" for number in range(30)]
    sets = {f"P{number}": random.choice(genes, random.integers(1, 8)).tolist() for number in range(pathways)}
    relations = [(f"P{up}", f"P{down}") for up in range(pathways) for down in range(up) if random.random() < 0.3]
    hierarchy = Hierarchy.build(sets, relations)
    features = sorted(hierarchy.genes[ROOT])
    anchors = torch.tensor(random.random((12, len(features))), dtype=torch.float32)
    network = AdditiveNetwork(Blueprint(hierarchy, features_of(EXPRESSION, features), ["A", "B"]), anchors)
    network.fit_scaling(anchors)
    for parameter in network.parameters():
        parameter.copy_(torch.tensor(random.normal(0, 0.1, parameter.shape)))
    network.focus_gene.copy_(torch.tensor(random.integers(len(features), size=network.focus_gene.shape)))
    network.focus_link.copy_(torch.tensor(random.integers(len(network.link_feature), size=network.focus_link.shape)))
    return network, torch.where(anchors[:5] < 0.1, torch.nan, anchors[:5].flip(0))


@settings(derandomize=True, database=None, max_examples=25, deadline=None)
@given(st.integers(0, 10**6), st.integers(1, 12))
def test_states_follow_the_hierarchy_and_are_what_the_prediction_is_read_from(seed, pathways):
    network, inputs = random_network(seed, pathways)
    hierarchy, activations, weights = (network.blueprint.hierarchy, network.activate(inputs), network.link_weights(1))
    expected = {}
    for place, pathway in enumerate(hierarchy.ids):
        state = torch.zeros(len(inputs), 2)
        for link in (network.link_pathway == place).nonzero()[:, 0]:
            assert network.blueprint.genes[network.link_feature[link]] in hierarchy.genes[pathway]
            state[:, int(weights[link] < 0)] += weights[link] * activations[:, network.link_feature[link]]
        expected[pathway] = state + sum(
            expected[child] / len(hierarchy.parents[child]) for child in hierarchy.children[pathway]
        )

    torch.testing.assert_close(network.states(inputs, 1), torch.cat(list(expected.values()), dim=1))
    assert not torch.allclose(network.states(inputs, 0), network.states(inputs, 1))
    log_odds = network.baseline(1) + expected[ROOT].sum(1)
    torch.testing.assert_close(network(inputs, 1), log_odds)
    torch.testing.assert_close(network.log_odds(inputs)[:, 1], log_odds)
    for contributions in (network.link_contributions, network.gene_contributions):
        torch.testing.assert_close(network.baseline(1) + contributions(inputs, 1).sum(1), log_odds)
