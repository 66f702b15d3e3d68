from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from unittest.mock import patch

import pytest
import torch
from hypothesis import given
from hypothesis import settings as search
from hypothesis import strategies as st
from safetensors.torch import load, save
from torch.nn.functional import mish
from torch.testing import assert_close

from biovnn_core.architectures.base import Blueprint
from biovnn_core.architectures.paper import blocks as paper_blocks
from biovnn_core.architectures.paper import inference as paper_inference
from biovnn_core.architectures.paper import mish as paper_mish
from biovnn_core.architectures.paper import network as paper
from biovnn_core.architectures.paper.network import PaperNetwork
from biovnn_core.architectures.paper.pairs import Batch, dropout_factors
from biovnn_core.common.settings import Settings
from biovnn_core.data.features import EXPRESSION, features_of
from biovnn_core.reference.hierarchy import Hierarchy
from tests.oracle import Oracle

GENES = [f"G{number}" for number in range(90)]
seeded = search(derandomize=True, database=None, deadline=None, max_examples=25)
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")


def seed(number=0):
    return torch.Generator().manual_seed(number)


def tangled():
    """Two parents of one leaf, a skipped level, a wide leaf, an empty one, and targets in odd places."""
    genes = {
        "wide": GENES[:62],
        "shared": GENES[58:68],
        "small": GENES[66:72],
        "empty": ["unmeasured"],
        "middle": GENES[72:75],
        "top": [],
        "other": [],
    }
    relations = [("middle", "shared"), ("middle", "small"), ("top", "middle"), ("top", "wide")]
    relations += [("other", "shared"), ("other", "empty")]
    targets = ["G0", "G1", "G60", "G71", "G73", "G80", "nowhere"]
    return Blueprint(Hierarchy.build(genes, relations), features_of(EXPRESSION, GENES[1:85]), targets)


@st.composite
def blueprints(draw):
    count = draw(st.integers(0, 9))
    spans = st.tuples(st.integers(0, 89), st.sampled_from([0, 1, 5, 12, 70]))
    genes = {}
    for number in range(count):
        start, size = draw(spans)
        genes[f"P{number}"] = GENES[start : start + size]
    possible = [(f"P{parent}", f"P{child}") for parent in range(count) for child in range(parent)]
    relations = draw(st.lists(st.sampled_from(possible), max_size=14)) if possible else []
    targets = draw(st.lists(st.sampled_from(GENES), min_size=1, max_size=6, unique=True))
    return Blueprint(
        Hierarchy.build(genes, relations), features_of(EXPRESSION, GENES[draw(st.integers(0, 40)) :]), targets
    )


rules = st.builds(Settings, width_rule=st.sampled_from(["code", "text"]), mask_rule=st.sampled_from(["code", "text"]))
limits = st.sampled_from([(1, 0), paper_blocks.CPU_LIMITS, paper_blocks.GPU_LIMITS])


def fitted(blueprint, settings=None, *, lines=9):
    """A network with no number left at a value that could hide a mistake, and lines for it."""
    generator = seed()
    expression = torch.randn(lines, len(blueprint.features), generator=generator) * 2 + 3
    expression[torch.rand(expression.shape, generator=generator) < 0.05] = torch.nan
    network = PaperNetwork(blueprint, settings or Settings())
    network.initialise(expression, generator)
    network.weights.detach().add_(torch.randn(network.weights.shape, generator=generator), alpha=0.1)
    network.running_mean.normal_(0, 0.3, generator=generator)
    network.running_variance.uniform_(0.2, 1.0, generator=generator)
    network.calibration.copy_(torch.tensor([1.7, -0.4]))
    return network, expression


def some_pairs(network, expression, count):
    generator = seed(count)
    return Batch(
        torch.randint(len(expression), (count,), generator=generator),
        torch.randint(len(network.mask), (count,), generator=generator),
        *torch.rand(2, count, generator=generator, dtype=expression.dtype),
    )


def check_learning(blueprint, settings, dtype, tolerance):
    network, expression = fitted(blueprint, settings)
    network, expression = network.to(dtype), expression.to(dtype)
    oracle = Oracle(network, settings)
    learn = network.learner(expression)
    # The batch grows and shrinks, because its memory is reused.
    for count in (17, 40, 23):
        batch = some_pairs(network, expression, count)
        factors = dropout_factors((network.layout.slot_count, count), seed(), expression.device)
        by_pathway = factors[network.layout.unit_slot].T.split(network.wiring.widths.tolist(), dim=1)
        expected = oracle.learn(expression, batch, lambda at, outputs, kept=by_pathway: outputs * kept[at])
        assert_close(learn(batch, seed()), expected)
        gradient = torch.cat([parameter.grad.flatten() for parameter in oracle.in_network_order()])
        assert_close(network.weights.grad, gradient, atol=tolerance, rtol=tolerance)
    assert_close(network.running_mean, torch.cat([part.norm.running_mean for part in oracle.pathways]))
    assert_close(network.running_variance, torch.cat([part.norm.running_var for part in oracle.pathways]))


def check_inference(blueprint, settings):
    network, expression = fitted(blueprint, settings)
    oracle = Oracle(network, settings).eval()
    assert network.parameter_count() == sum(parameter.numel() for parameter in oracle.parameters())
    log_odds = network.log_odds(expression)
    assert_close(log_odds, 1.7 * oracle.logits(expression) - 0.4, atol=1e-4, rtol=1e-5)
    for target in range(len(blueprint.targets)):
        _, states = oracle(oracle.inputs(expression, torch.full((len(expression),), target)))
        assert_close(network.states(expression, target), torch.cat(states, 1), atol=1e-4, rtol=1e-5)
        assert_close(network(expression, target), log_odds[:, target], atol=1e-4, rtol=0)
        total = network.baseline(target) + network.link_contributions(expression, target).sum(1)
        assert_close(total, log_odds[:, target], atol=1e-4, rtol=0)
    widths = [len(pathway.bias) for pathway in oracle.pathways]
    assert network.unit_pathway.tolist() == [at for at, width in enumerate(widths) for _ in range(width)]


@pytest.mark.parametrize("rule", ["code", "text"])
def test_a_tangled_hierarchy_agrees_with_the_oracle(rule):
    settings = Settings(width_rule=rule, mask_rule=rule)
    check_learning(tangled(), settings, torch.float32, 2e-4)
    check_inference(tangled(), settings)


@seeded
@given(blueprints(), rules, limits)
def test_gradients_and_statistics_agree_with_the_oracle_however_blocks_are_cut(blueprint, settings, limit):
    with patch.object(paper_blocks, "CPU_LIMITS", limit):
        check_learning(blueprint, settings, torch.float64, 1e-8)


@seeded
@given(blueprints(), rules, limits)
def test_outputs_agree_with_the_oracle_however_blocks_are_cut(blueprint, settings, limit):
    with patch.object(paper_blocks, "CPU_LIMITS", limit):
        check_inference(blueprint, settings)


@pytest.mark.parametrize("table_size", [1, 700, 2000])
def test_outputs_agree_when_lines_and_targets_come_in_pieces(monkeypatch, table_size):
    monkeypatch.setattr(paper_inference, "LEAST_LINES", 2)
    monkeypatch.setattr(paper, "LINES_AT_ONCE", 4)
    monkeypatch.setattr(paper_inference, "TARGETS_AT_ONCE", 3)
    monkeypatch.setattr(paper_inference, "CPU_TABLE_SIZE", table_size)
    check_inference(tangled(), Settings())


def test_contributions_follow_the_rescale_rule():
    network, expression = fitted(tangled())
    oracle = Oracle(network, Settings()).double().eval()
    rest = torch.full_like(expression[:1], torch.nan)
    inputs = oracle.inputs(torch.cat([expression, rest]), torch.full((10,), 2)).double().requires_grad_()

    def rescaled(sums):
        fixed = sums.detach()
        secant = ((mish(fixed) - mish(fixed[-1])) / (fixed - fixed[-1])).nan_to_num()
        return mish(fixed) + secant * (sums - fixed)

    oracle(inputs, activation=rescaled)[0][-1].sum().backward()
    expected = 1.7 * (inputs * inputs.grad)[:-1, : expression.shape[1]].float()
    assert expected.abs().max() > 0.01
    weights, levels = network.contributions(expression, 2)
    assert_close(levels.T * weights, expected, atol=1e-4, rtol=1e-3)


def test_links_are_the_leaves_measured_genes_and_carry_their_weights():
    blueprint = tangled()
    network, _ = fitted(blueprint)
    oracle = Oracle(network, Settings())
    expected = {}
    for position, pathway in enumerate(blueprint.hierarchy.ids):
        if not blueprint.hierarchy.children[pathway]:
            sums = oracle.pathways[position].weight.abs().sum(0).tolist()
            for column, weight in zip(oracle.columns[pathway].tolist(), sums, strict=True):
                if column < len(blueprint.features):
                    expected[position, column] = weight
    links = zip(network.link_pathway.tolist(), network.link_feature.tolist(), strict=True)
    assert dict(zip(links, network.link_weights().tolist(), strict=True)) == pytest.approx(expected)
    assert float(network.input_weights().abs().sum()) == pytest.approx(sum(expected.values()))


def test_weights_start_as_in_nn_linear():
    network, expression = fitted(tangled())
    network.initialise(expression, seed())
    for pathway in Oracle(network, Settings()).pathways:
        for weight in (pathway.weight, pathway.head.weight):
            if weight.numel():
                assert 0.5 < weight.abs().max() * weight.shape[1] ** 0.5 <= 1
        assert pathway.norm.weight.eq(1).all() and pathway.norm.bias.eq(0).all()


def test_a_stored_network_is_rebuilt_without_touching_the_random_state():
    network, expression = fitted(tangled())
    state = torch.get_rng_state()
    rebuilt = PaperNetwork(tangled(), Settings())
    rebuilt.load_state_dict(load(save(network.state_dict())))
    assert torch.equal(rebuilt.log_odds(expression), network.log_odds(expression))
    assert torch.equal(torch.get_rng_state(), state)
    assert "link_feature" not in network.state_dict()


def test_threads_get_the_results_of_single_calls():
    network, expression = fitted(tangled(), lines=60)

    def everything(target):
        lines = expression[target:]
        return (network.log_odds(lines), network.states(lines, target), network.link_contributions(lines, target))

    targets = [*range(7)] * 3
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(everything, targets))
    assert_close(results, [*map(everything, targets)])
    assert not any(tensor.requires_grad for tensor in results[0])


def test_no_lines_give_empty_results():
    network, expression = fitted(tangled())
    assert network.log_odds(expression[:0]).shape == (0, 7)
    assert network.states(expression[:0], 0).shape == (0, len(network.unit_pathway))
    assert network.link_contributions(expression[:0], 0).shape == (0, len(network.link_feature))


def test_mish_and_its_derivative_hold_at_the_extremes():
    sums = torch.cat([torch.linspace(-30, 30, 601), torch.tensor([-200.0, 200.0, 1e6])]).requires_grad_()
    mish(sums).sum().backward()
    negated, (sigmoid, divisor, out) = -sums.detach(), torch.empty(3, len(sums))
    assert_close(paper_mish.mish(negated, sigmoid=sigmoid, divisor=divisor, out=out), mish(sums))
    slope = paper_mish.mish_backward_(negated, -torch.ones(len(sums)), sigmoid=sigmoid, divisor=divisor)
    assert_close(slope, sums.grad)


def test_dropout_keeps_half_and_its_units_are_independent():
    factors = dropout_factors((64, 5001), seed(), torch.device("cpu")).float()
    assert factors.unique().tolist() == [0, 2]
    assert (factors.mean(1) - 1).abs().max() < 0.07
    assert (factors.corrcoef() - torch.eye(64)).abs().max() < 0.07


def test_a_training_step_stays_on_its_device_and_reads_nothing_back():
    # Meta tensors hold no data, so any read-back fails, as does mixing them with the CPU's.
    network, expression = fitted(tangled())
    batch = Batch(*(column.to("meta") for column in some_pairs(network, expression, 20)))
    network, expression = network.to("meta"), expression.to("meta")
    assert network.learner(expression)(batch, None).is_meta
    assert network.weights.grad.shape == network.weights.shape
    assert network.states(expression, 1).is_meta
    assert network.link_contributions(expression, 1).is_meta


@needs_cuda
def test_a_gpu_agrees_with_the_cpu(monkeypatch):
    network, expression = fitted(tangled())
    batch = some_pairs(network, expression, 50)
    by_unit = dropout_factors((len(network.unit_pathway), 50), seed(), expression.device)

    def results(device):
        moved, lines = deepcopy(network).to(device), expression.to(device)
        factors = by_unit.new_zeros(moved.layout.slot_count, 50, device=device)
        factors[moved.layout.unit_slot] = by_unit.to(device)
        monkeypatch.setattr(paper, "dropout_factors", lambda *_: factors)
        loss = moved.learner(lines)(Batch(*(column.to(device) for column in batch)), None)
        found = moved.log_odds(lines), moved.states(lines, 2), moved.link_contributions(lines, 2)
        return loss, moved.weights.grad, moved.running_variance, moved.link_weights(), *found

    assert_close(results("cuda"), results("cpu"), atol=1e-3, rtol=1e-3, check_device=False)
