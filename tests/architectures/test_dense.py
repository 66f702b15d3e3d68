import torch
from safetensors.torch import load, save
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, one_hot
from torch.testing import assert_close

from biovnn_core.architectures.base import Blueprint
from biovnn_core.architectures.paper import dense
from biovnn_core.architectures.paper.dense import DenseNetwork
from biovnn_core.architectures.paper.pairs import Batch
from biovnn_core.common.settings import Settings
from biovnn_core.data.features import EXPRESSION, features_of
from biovnn_core.reference.hierarchy import Hierarchy

GENES = [f"G{number}" for number in range(80)]
# A leaf of 14 units and two of 10, then one parent, then the root.
HIERARCHY = Hierarchy.build({"a": GENES[:70], "b": GENES[70:75], "c": GENES[75:], "ab": []}, [("ab", "a"), ("ab", "b")])
BLUEPRINT = Blueprint(HIERARCHY, features_of(EXPRESSION, GENES), ["G0", "G72", "nowhere"])


def started():
    generator = torch.Generator().manual_seed(0)
    expression = torch.randn(12, 80, generator=generator) + 4
    network = DenseNetwork(BLUEPRINT, Settings())
    network.initialise(expression, generator)
    lines, targets = torch.cartesian_prod(torch.arange(12), torch.arange(3)).T
    return network, expression, Batch(lines, targets, *torch.rand(2, 36, generator=generator)), generator


def plain(network):
    """The same numbers in torch's own layers: a (body, head) pair for each level."""
    levels = nn.ModuleList()
    for level in network.levels:
        width, inputs = level.weight.shape
        linear, norm, head = nn.Linear(inputs, width), nn.BatchNorm1d(width), nn.Linear(width, 1)
        linear.weight.data, linear.bias.data = level.weight.data, level.bias.data
        norm.weight.data, norm.bias.data = level.gain.data, level.shift.data
        norm.running_mean, norm.running_var = level.running_mean.clone(), level.running_variance.clone()
        head.weight.data, head.bias.data = level.head.data[None], level.head_bias.data[None]
        levels.append(nn.ModuleList([nn.Sequential(linear, nn.Mish(), norm), head]))
    return levels


def plain_logits(levels, scores, batch):
    outputs, logits = torch.cat([scores[batch.lines], one_hot(batch.targets)], dim=1), []
    for body, head in levels:
        outputs = body(outputs)
        logits.append(head(outputs)[:, 0])
    return logits


def test_each_level_is_as_wide_as_the_papers_network():
    network, *_ = started()
    assert [level.weight.shape for level in network.levels] == [(34, 83), (10, 34), (10, 10)]
    assert network.input_weights().shape == (34, 80)
    assert network.parameter_count() == sum(parameter.numel() for parameter in plain(network).parameters())


def test_gradients_match_torchs_layers_without_dropout(monkeypatch):
    monkeypatch.setattr(dense, "INPUT_DROPOUT", 0.0)
    monkeypatch.setattr(dense, "dropout_factors", lambda *_: 1.0)
    network, expression, batch, generator = started()
    levels = plain(network)
    first, second, last = (
        binary_cross_entropy_with_logits(logits, batch.labels, batch.weights)
        for logits in plain_logits(levels, network.standardise(expression), batch)
    )
    (last + 0.3 * (first + second)).backward()
    learn = network.learner(expression)
    for _ in range(2):
        assert_close(learn(batch, generator), last.detach())
        assert_close([level.weight.grad for level in network.levels], [body[0].weight.grad for body, _ in levels])


def test_a_stored_network_predicts_as_torchs_layers_do(monkeypatch):
    monkeypatch.setattr(dense, "PAIRS_AT_ONCE", 7)
    network, expression, batch, generator = started()
    network.learner(expression)(batch, generator)
    network.calibration.copy_(torch.tensor([2.0, 1.0]))
    expected = 2 * plain_logits(plain(network).eval(), network.standardise(expression), batch)[-1] + 1
    state = torch.get_rng_state()
    rebuilt = DenseNetwork(BLUEPRINT, Settings())
    rebuilt.load_state_dict(load(save(network.state_dict())))
    assert_close(rebuilt.log_odds(expression), expected.view(12, 3))
    assert_close(rebuilt(expression, 1), expected.view(12, 3)[:, 1])
    assert torch.equal(torch.get_rng_state(), state)


def test_learning_and_predicting_stay_on_the_device():
    network, expression, batch, _ = started()
    network, expression = network.to("meta"), expression.to("meta")
    assert network.learner(expression)(Batch(*(column.to("meta") for column in batch)), None).is_meta
    assert network.log_odds(expression).is_meta
