"""Which model the pages show."""

import threading
from contextlib import suppress
from functools import partial
from itertools import count

import streamlit as st

from biovnn_core.common.errors import InputError, unknown
from biovnn_core.common.progress import Progress
from biovnn_core.common.threads import use_one_thread
from biovnn_core.model.manifest import SIMULATED_NOTICE, Manifest
from biovnn_core.model.model import Model
from biovnn_core.runs.jobs import DEMO, PAPER_DEMO, demo_job, run_job
from biovnn_core.storage import store

from ui import address, warming
from ui.messages import plain


def choose() -> None:
    """Show the model picker. With no model stored, build the demo first."""
    if announcement := st.session_state.pop("announcement", None):
        st.success(plain(announcement))
    readable, damaged = store.catalogue()
    if not readable:
        readable = _build_demo()

    def find(name: str) -> str:
        if name not in readable:
            raise InputError(damaged[name]) if name in damaged else unknown("model", name, readable)
        return name

    # The paper's demo is newer than the demo, but only there to be compared with it.
    default = min(readable, key=lambda name: name == PAPER_DEMO)
    manifest = readable[address.resolve("model", find, default)]
    with st.sidebar:
        st.space("xsmall")
        address.pick("Model", "model", list(readable))
        st.caption(plain(f"{manifest.kind.capitalize()}; {manifest.created:%Y-%m-%d}"))
        if other := next((name for name in readable if _is_counterpart(readable[name], manifest)), None):
            network = "the paper's network" if readable[other].architecture.follows_paper else "the additive network"
            about = plain(f"The same view in {other}, which learnt from the same data.")
            st.button(f"See in {network}", help=about, on_click=partial(address.put, model=other))
        for message in damaged.values():
            st.caption(plain(message))
    if manifest.simulated:
        st.warning(
            f"**{SIMULATED_NOTICE}.** The genes and pathways are real; the lines and their measurements are not.",
            icon=":material/science:",
        )


def _is_counterpart(other: Manifest, manifest: Manifest) -> bool:
    """Whether the other architecture was trained on the same files, or on those of them that it can use."""
    ours, theirs = set(manifest.inputs.values()), set(other.inputs.values())
    return (
        other.architecture.follows_paper != manifest.architecture.follows_paper
        and not (other.architecture.is_control or other.settings.shuffle)
        and other.simulated == manifest.simulated
        and (bool(ours and theirs) or manifest.simulated)
        and (ours <= theirs or theirs <= ours)
    )


def chosen() -> str:
    """The chosen model's name."""
    return address.get("model") or DEMO


def current() -> Model:
    """The chosen model."""
    return named(chosen())


def named(name: str) -> Model:
    """A stored model, loaded once for all sessions, and again if it is replaced."""
    manifest = store.read_manifest(name)
    return _load(name, manifest.id, tuple(manifest.checksums.values()))


@st.cache_resource(max_entries=4, show_spinner="Loading the model…")
def _load(name: str, identity: str, checksums: tuple[int, ...]) -> Model:
    use_one_thread()
    model = store.load(name)
    warming.later(model)
    return model


def _build_demo() -> dict[str, Manifest]:
    bar = st.progress(0.0, "No model yet: building a demo on simulated data. This takes a few seconds.")

    def show(update: Progress) -> None:
        bar.progress(update.done, f"Building a demo on simulated data: {update.step.lower()}")

    with _demo_lock():
        # Another tab may have built it while this one waited.
        if not store.catalogue()[0]:
            # A damaged model or a stopped run may hold the name.
            for number in count(1):
                with suppress(store.NameTaken):
                    run_job(demo_job(DEMO if number == 1 else f"{DEMO}-{number}"), show)
                    break
    bar.empty()
    if not (readable := store.catalogue()[0]):
        raise InputError("There is no model. Reload the page to build the demo.")
    return readable


@st.cache_resource
def _demo_lock() -> threading.Lock:
    return threading.Lock()
