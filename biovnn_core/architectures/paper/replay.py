"""Launch a training step's thousand small GPU kernels at once, as a CUDA graph."""

from collections.abc import Callable

import torch
from torch import Tensor

Step = Callable[..., tuple[Tensor, ...]]


def replayed(step: Step) -> Step:
    """A step on CUDA tensors, run as usual for the first inputs of each shape, and from a recording after that.

    It must read nothing back to the CPU. Its results hold until the next call.
    """
    seen: set[tuple[torch.Size, ...]] = set()
    recordings: dict[tuple[torch.Size, ...], Step] = {}

    def run(*inputs: Tensor) -> tuple[Tensor, ...]:
        shapes = tuple(tensor.shape for tensor in inputs)
        if shapes not in seen:
            seen.add(shapes)
            # A larger batch moves the step's memory, and a recording holds the old addresses.
            recordings.clear()
            return step(*inputs)
        with torch.cuda.device(inputs[0].device):
            if shapes not in recordings:
                recordings[shapes] = _record(step, [tensor.clone() for tensor in inputs])
            return recordings[shapes](*inputs)

    return run


def _record(step: Step, places: list[Tensor]) -> Step:
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=torch.cuda.Stream()):
        results = step(*places)

    def replay(*inputs: Tensor) -> tuple[Tensor, ...]:
        for place, tensor in zip(places, inputs, strict=True):
            place.copy_(tensor)
        graph.replay()
        return results

    return replay
