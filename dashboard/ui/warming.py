"""Work that every session will need, done in the background before it is asked for."""

import gc
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from queue import Empty, SimpleQueue
from threading import Thread
from typing import TYPE_CHECKING

from biovnn_core.common.errors import InputError

if TYPE_CHECKING:
    from biovnn_core.model.model import Model

PAUSE_SECONDS = 1
LATER_MODULES = ("scipy.stats", "biovnn_core.views.reports", "scipy.cluster.hierarchy", "pyvis.network")
_waiting: SimpleQueue[Model] = SimpleQueue()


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


def later(model: Model) -> None:
    """Have a model prepared once the page that asked for it is done."""
    _waiting.put(model)


def go_on() -> None:
    """Start on the models that wait."""
    with suppress(Empty):
        while True:
            _prepare(_waiting.get_nowait())


def _prepare(model: Model) -> None:
    """Import the rest, and prepare what all of a model's targets share."""

    def work() -> None:
        from biovnn_core.explain import preparation

        with suppress(InputError):
            preparation.prepare_targets(model)
            # Unlike torch, the rest holds the interpreter, so a page that is waiting for the same work goes first.
            time.sleep(PAUSE_SECONDS)
            preparation.prepare_the_rest(model)

    _started(work)
    _started(lambda: _import(*LATER_MODULES))


def _import(*modules: str) -> None:
    for module in modules:
        import_module(module)


def _started(work: Callable[[], None]) -> Thread:
    thread = Thread(target=work, daemon=True)
    thread.start()
    return thread
