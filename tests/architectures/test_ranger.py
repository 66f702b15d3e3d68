import torch
from torch.testing import assert_close

from biovnn_core.architectures.paper.ranger import Ranger


def test_steps_match_torchs_radam_with_lookahead_around_it():
    generator = torch.Generator().manual_seed(0)
    ours = [torch.randn(shape, generator=generator, dtype=torch.float64) for shape in [(7,), (3, 2), ()]]
    theirs, slow = [part.clone() for part in ours], [part.clone() for part in ours]
    ranger = Ranger(ours, learning_rate=0.01)
    radam = torch.optim.RAdam(
        theirs, lr=0.01, betas=(0.95, 0.999), eps=1e-5, weight_decay=1.0, decoupled_weight_decay=True
    )
    for step in range(1, 40):
        for one, other in zip(ours, theirs, strict=True):
            # Gradients near epsilon's size show where it is added.
            one.grad = other.grad = torch.randn(one.shape, generator=generator, dtype=one.dtype) * 1e-3
        ranger.step()
        radam.step()
        if step % 6 == 0:
            for fast, behind in zip(theirs, slow, strict=True):
                fast.copy_(behind.add_(fast - behind, alpha=0.5))
        assert_close(ours, theirs, atol=1e-12, rtol=1e-12)
