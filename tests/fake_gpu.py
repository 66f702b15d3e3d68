"""A second device without a GPU, to catch a tensor that was left on the CPU.

Torch's fake tensors have a shape and a device but no values, and refuse to mix devices as CUDA does. So code that
reads a value (``float(tensor)``, ``nonzero``, an ``if`` on a tensor) cannot run under them.

    with fake_gpu() as device:
        network = moved(network, device)
        assert network.log_odds(torch.zeros(5, 12, device=device)).device == device
"""

from contextlib import contextmanager

import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.utils._pytree import tree_map_only


@contextmanager
def fake_gpu():
    """Gives the device. It is not CUDA, since indexing and autograd on that need a CUDA build of torch."""
    with FakeTensorMode(allow_non_fake_inputs=True):
        yield torch.device("meta")


def moved(thing, device):
    """A network, or tensors in any nesting, on the device. ``Module.to`` cannot turn real parameters into fake ones."""
    if not isinstance(thing, torch.nn.Module):
        return tree_map_only(torch.Tensor, lambda real: torch.empty(real.shape, dtype=real.dtype, device=device), thing)
    for module in thing.modules():
        for name, parameter in list(module.named_parameters(recurse=False)):
            setattr(module, name, torch.nn.Parameter(moved(parameter, device)))
        for name, buffer in list(module.named_buffers(recurse=False)):
            setattr(module, name, moved(buffer, device))
    return thing
