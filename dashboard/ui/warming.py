"""Work that every session will need, done in the background before it is asked for."""

import gc
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from threading import Thread
from typing import TYPE_CHECKING

from biovnn_core.common.errors import InputError

if TYPE_CHECKING:
    from biovnn_core.model.model import Model

# The page that asked for the model goes first.
FIRST_PAGE_SECONDS = 0.5


@cache
def core() -> Thread:
    """The thread that imports what any page needs."""

    def work() -> None:
        # Collecting among modules takes a quarter of the time that importing them does, and they live for good.
        gc.disable()
        try:
            _import("biovnn_core.storage.model_files", "biovnn_core.views.genes", "ui.models", "ui.parts", "ui.pickers")
        finally:
            gc.freeze()
            gc.enable()

    return _started(work)


def analyses(model: "Model") -> None:
    """Import the rest, and prepare what all of a model's targets share."""

    def work() -> None:
        time.sleep(FIRST_PAGE_SECONDS)
        from biovnn_core.explain.preparation import prepare

        with suppress(InputError):
            prepare(model)
        _import("biovnn_core.views.reports", "scipy.stats", "scipy.cluster.hierarchy", "pyvis.network")

    _started(work)


def _import(*modules: str) -> None:
    for module in modules:
        import_module(module)


def _started(work: Callable[[], None]) -> Thread:
    thread = Thread(target=work, daemon=True)
    thread.start()
    return thread
