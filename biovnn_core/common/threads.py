"""How the cores are shared out."""

import torch
from threadpoolctl import threadpool_limits

# Read before anything below changes it.
CORES = torch.get_num_threads()


def use_one_thread() -> None:
    """Run each torch and NumPy call on its caller's thread alone.

    Explanations are made of many small operations. Sharing each between threads gains nothing, and makes all of
    them wait whenever a browser or another session has one of the cores.
    """
    torch.set_num_threads(1)
    threadpool_limits(1, "blas")
