from dataclasses import replace

import pytest
import torch
from safetensors.torch import load, save
from sklearn.metrics import roc_auc_score
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.testing import assert_close

from biovnn_core.architectures.base import Blueprint
from biovnn_core.architectures.paper.dense import DenseNetwork
from biovnn_core.architectures.paper.descent import LEAST_SLOPE, fit_by_descent, platt_scaling
from biovnn_core.architectures.paper.network import PaperNetwork
from biovnn_core.common.errors import InputError
from biovnn_core.common.settings import Settings
from biovnn_core.data.features import EXPRESSION, features_of
from biovnn_core.reference.hierarchy import Hierarchy

GENES = [f"G{number}" for number in range(12)]
BLUEPRINT = Blueprint(
    Hierarchy.build({"a": GENES[:6], "b": GENES[6:]}), features_of(EXPRESSION, GENES), ["G0", "G1", "G6"]
)
both = pytest.mark.parametrize("kind", [PaperNetwork, DenseNetwork])


def simulate(lines, seed=0):
    """Simulated lines in which each dependency follows one gene of its pathway, with gaps in both tables."""
    generator = torch.Generator().manual_seed(seed)
    scores = torch.randn(lines, 12, generator=generator)
    labels = (4 * scores[:, [2, 2, 8]] > torch.tensor([2.0, 3.0, 2.0])).float()
    scores[::7, 4] = labels[::5, 1] = torch.nan
    return scores * 3 + 5, labels


def fit(kind=PaperNetwork, *, data=None, seed=0, checkpoint=None, on_epoch=None, device="cpu", **options):
    settings = Settings(**{"max_epochs": 4, "patience": 9, "batch_size": 32, **options})
    network = kind(BLUEPRINT, settings).to(device)
    data = [table.to(device) for table in data or (*simulate(60), *simulate(40, 1))]
    history = fit_by_descent(
        network, *data, settings=settings, seed=seed, checkpoint=checkpoint, on_epoch=on_epoch or [].append
    )
    return network, history


def identical(one, other):
    return all(map(torch.equal, one.state_dict().values(), other.state_dict().values(), strict=True))


def check_learnt(network):
    expression, labels = simulate(400, 2)
    log_odds = network.log_odds(expression)
    # Without a mask, the dense control takes far longer to tie each gene to its own target.
    least = 0.95 if isinstance(network, PaperNetwork) else 0.6
    for target in (0, 2):
        assert roc_auc_score(labels[:, target] >= 0.5, log_odds[:, target]) > least
    known = ~labels.isnan()
    assert abs(log_odds[known].sigmoid().mean() - (labels[known] >= 0.5).float().mean()) < 0.05


@both
def test_it_learns_a_planted_signal_and_is_calibrated(kind):
    network, history = fit(kind, data=(*simulate(500), *simulate(200, 1)), max_epochs=35)
    check_learnt(network)
    assert history[-1].training_loss < history[0].training_loss


@both
def test_the_seed_alone_decides_the_result(kind):
    state = torch.get_rng_state()
    network, _ = fit(kind)
    assert torch.equal(torch.get_rng_state(), state)
    assert identical(network, fit(kind)[0])
    assert not identical(network, fit(kind, seed=1)[0])


@both
@pytest.mark.parametrize("killed_after", [1, 3, 4])
def test_a_killed_run_resumes_to_the_same_bits(kind, killed_after, tmp_path):
    def kill(epoch):
        if epoch.epoch == killed_after:
            raise KeyboardInterrupt

    checkpoint, seen = tmp_path / "fold.safetensors", []
    with pytest.raises(KeyboardInterrupt):
        fit(kind, checkpoint=checkpoint, on_epoch=kill)
    resumed, history = fit(kind, checkpoint=checkpoint, on_epoch=seen.append)
    whole, expected = fit(kind)
    assert identical(resumed, whole)
    assert seen == history
    assert [replace(epoch, seconds=0) for epoch in history] == [replace(e, seconds=0) for e in expected]
    assert list(tmp_path.iterdir()) == [checkpoint]
    # Equal times show that the epochs were read back and not run again.
    assert fit(kind, checkpoint=checkpoint)[1] == history


def test_a_checkpoint_that_is_damaged_or_of_another_network_is_refused(tmp_path):
    checkpoint = tmp_path / "fold.safetensors"
    fit(checkpoint=checkpoint, max_epochs=1)
    with pytest.raises(InputError, match="Delete it"):
        fit(DenseNetwork, checkpoint=checkpoint)
    checkpoint.write_bytes(checkpoint.read_bytes()[:-10])
    with pytest.raises(InputError, match="Delete it"):
        fit(checkpoint=checkpoint)


@pytest.mark.parametrize("kind, least", [(PaperNetwork, 1), (DenseNetwork, 35)])
def test_it_stops_early_and_restores_the_best_epoch(kind, least):
    expression, labels = simulate(200)
    # Reversed validation labels make learning harmful.
    network, history = fit(kind, data=(expression, labels, expression, 1 - labels), max_epochs=99, patience=2)
    best = min(history, key=lambda epoch: epoch.validation_loss)
    assert len(history) == max(best.epoch + 2, least)
    known = ~labels.isnan()
    weights = torch.where(1 - labels[known] >= 0.5, 1.0, (labels >= 0.5).sum() / (labels < 0.5).sum())
    loss = binary_cross_entropy_with_logits(network.logits(expression)[known], 1 - labels[known], weights)
    assert float(loss) == pytest.approx(best.validation_loss)


def test_missing_labels_make_no_pairs_and_a_last_lone_pair_is_used():
    _, history = fit(batch_size=167)
    assert history[0].pairs == 60 * 3 - 12 == 167 + 1


def test_scaling_comes_from_the_training_lines():
    expression, labels = simulate(60)
    network, _ = fit(data=(expression, labels, expression + 50, labels), max_epochs=1)
    assert_close(network.mean, expression.nanmean(0))


def test_labels_that_cannot_be_learnt_from_are_refused():
    expression, labels = simulate(60)
    with pytest.raises(InputError, match="0 dependent"):
        fit(data=(expression, labels * 0, expression, labels))
    with pytest.raises(InputError, match="no labels"):
        fit(data=(expression, labels, expression, labels * torch.nan))


def test_platt_scaling_recovers_a_known_line():
    generator = torch.Generator().manual_seed(0)
    logits = torch.randn(40_000, generator=generator) * 0.2 + 1
    dependent = torch.rand(40_000, generator=generator) < (6 * logits - 8).sigmoid()
    assert platt_scaling(logits, dependent).tolist() == pytest.approx([6, -8], rel=0.05)


def test_platt_scaling_stays_finite_and_keeps_the_order():
    logits = torch.linspace(-1, 1, 50)
    assert platt_scaling(logits, logits < 0)[0] == pytest.approx(LEAST_SLOPE)
    assert 1 < platt_scaling(logits, logits > 0)[0] < 50
    assert -5 < platt_scaling(logits, logits > 9)[1] < -3


@both
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_a_network_trained_on_a_gpu_opens_on_a_cpu(kind, tmp_path):
    data = (*simulate(500), *simulate(200, 1))
    network, _ = fit(kind, data=data, max_epochs=35, device="cuda", checkpoint=tmp_path / "fold")
    opened = kind(BLUEPRINT, Settings())
    opened.load_state_dict(load(save(network.state_dict())))
    assert_close(opened.log_odds(data[0]), network.log_odds(data[0].cuda()).cpu(), atol=1e-3, rtol=1e-3)
    check_learnt(opened)
