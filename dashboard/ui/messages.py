"""Sentences in place of tracebacks, and names that stay text."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st

from biovnn_core.common.errors import InputError


class NotFound(InputError):
    """A name that leads nowhere. ``offer`` labels a button that calls ``accept`` to show something else."""

    def __init__(self, reason: str, offer: str, accept: Callable[[], None]) -> None:
        super().__init__(reason)
        self.offer, self.accept = offer, accept


def plain(text: object) -> str:
    """Text that Markdown will show as it is, with no link, image, formula or emoji made of it."""
    escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(text).split()))
    # Emoji, icons and bare addresses are recognised after escapes are undone, so a word joiner breaks them up.
    return re.sub(r"(\\[:@]|(?<=www)\\\.)(?=\S)", "\\1\u2060", escaped)


@contextmanager
def explained() -> Iterator[None]:
    """Show what the core has to say about bad or empty input, and carry on below."""
    try:
        yield
    except NotFound as error:
        st.warning(plain(error), icon=":material/search_off:")
        st.button(plain(error.offer), on_click=error.accept)
    except InputError as error:
        st.info(plain(error), icon=":material/info:")
