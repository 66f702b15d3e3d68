"""Sentences in place of tracebacks, and names that stay text."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from biovnn_core.common.errors import InputError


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
    except InputError as error:
        st.info(plain(error), icon=":material/info:")
