"""How the cores are shared out."""

import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor

import torch
from threadpoolctl import threadpool_limits

WORKER = "shared-out"
# Read before anything below changes it.
CORES = torch.get_num_threads()


def use_one_thread() -> None:
    """Run each torch and NumPy call on its caller's thread alone.

    Explanations are made of many small operations. Sharing each between threads gains nothing, and makes all of
    them wait whenever a browser or another session has one of the cores.
    """
    torch.set_num_threads(1)
    threadpool_limits(1, "blas")


def share_out[Item, Result](work: Callable[[Item], Result], items: Iterable[Item], workers: int) -> Generator[Result]:
    """Each item's result in turn, from threads that divide the cores among them.

    Torch shares out small operations poorly, so it is quicker to give each thread whole items. Work that is itself
    an item of another sharing stays on its thread.
    """
    if workers == 1 or threading.current_thread().name.startswith(WORKER):
        yield from map(work, items)
        return
    threads, each = torch.get_num_threads(), max(1, CORES // workers)
    try:
        with (
            threadpool_limits(each, "blas"),
            ThreadPoolExecutor(workers, WORKER, initializer=torch.set_num_threads, initargs=(each,)) as pool,
        ):
            yield from pool.map(work, items)
    finally:
        torch.set_num_threads(threads)
