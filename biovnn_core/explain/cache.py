"""Results that are kept for as long as their model is, for pages, commands and reports alike."""

from collections.abc import Callable
from functools import lru_cache, partial, wraps
from typing import Any, cast
from weakref import WeakKeyDictionary, ref

import pandas as pd

from biovnn_core.model.model import Model


def cached[Function: Callable[..., Any]](function: Function, *, keep: int = 64) -> Function:
    """``function(model, ...)``, keeping each model's latest results.

    Only a call by names and numbers is kept. So nothing that a user uploaded can pass from one session to another.
    """
    caches: WeakKeyDictionary[Model, Callable[..., Any]] = WeakKeyDictionary()

    @wraps(function)
    def call(model: Model, *arguments: Any, **options: Any) -> Any:
        if not _is_plain((*arguments, *options.values())):
            return function(model, *arguments, **options)
        if model not in caches:
            weak = ref(model)
            caches[model] = lru_cache(keep)(lambda *names, **named: function(weak(), *names, **named))
        result = caches[model](*arguments, **options)
        # The caller may change its table, and pandas then copies it.
        return result.copy(deep=False) if isinstance(result, pd.DataFrame) else result

    return cast(Function, call)


def _is_plain(value: object) -> bool:
    return all(map(_is_plain, value)) if isinstance(value, tuple) else isinstance(value, str | int | None)


def cached_up_to[Function: Callable[..., Any]](keep: int) -> Callable[[Function], Function]:
    """:func:`cached`, for results of many megabytes."""
    return partial(cached, keep=keep)
