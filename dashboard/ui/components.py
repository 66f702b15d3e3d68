"""Our own browser components, whose sources are in ``web/``."""

from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st


def mount(name: str, **settings: Any) -> Any:
    """Put a component on the page, and return what it has sent back."""
    return st.components.v2.component(name, **_sources(name), isolate_styles=False)(**settings)


@cache
def _sources(name: str) -> dict[str, Any]:
    folder = Path(__file__).with_name("web")
    return {kind: (folder / f"{name}.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js")}
