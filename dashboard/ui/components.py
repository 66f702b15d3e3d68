"""Our own browser components, whose sources are in ``web/``."""

from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

KINDS = (".html", ".css", ".js")


def mount(name: str, **settings: Any) -> Any:
    """Put a component on the page, and return what it has sent back."""
    return st.components.v2.component(name, **_sources(name), isolate_styles=False)(**settings)


@cache
def _sources(name: str) -> dict[str, Any]:
    files = Path(__file__).with_name("web").glob(f"{name}.*")
    return {file.suffix[1:]: file.read_text(encoding="utf-8") for file in files if file.suffix in KINDS}
