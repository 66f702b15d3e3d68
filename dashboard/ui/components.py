"""Our own browser components, whose sources are in ``web/``."""

from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.components.v1 import declare_component

KINDS = (".html", ".css", ".js")


def mount(name: str, **settings: Any) -> Any:
    """Put a component on the page, and return what it has sent back."""
    return st.components.v2.component(name, **_sources(name), isolate_styles=False)(**settings)


def plotly_address() -> str:
    """Where the browser finds plotly.js."""
    return _script("plotly", "package_data/plotly.min.js")


def vis_address() -> str:
    """Where the browser finds vis.js."""
    return _script("pyvis", "templates/lib/vis-*/vis-network.min.js")


@st.cache_resource(show_spinner=False)
def _script(package: str, pattern: str) -> str:
    """The address of a library that a Python package ships. Declaring its folder makes Streamlit serve it."""
    path, base = max(Path(str(files(package))).glob(pattern)), st.get_option("server.baseUrlPath").strip("/")
    return "/" + f"{base}/component/{declare_component(package, path=path.parent).name}/{path.name}".lstrip("/")


@cache
def _sources(name: str) -> dict[str, Any]:
    found = Path(__file__).with_name("web").glob(f"{name}.*")
    return {file.suffix[1:]: file.read_text(encoding="utf-8") for file in found if file.suffix in KINDS}
