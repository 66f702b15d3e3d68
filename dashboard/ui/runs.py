"""Training runs on a page: start a download, watch, cancel and resume."""

import streamlit as st

from biovnn_core.datasets.catalogue import DEFAULT_RELEASE, RELEASES
from biovnn_core.datasets.downloads import download_table
from biovnn_core.figures.performance import loss_chart
from biovnn_core.model.manifest import SIMULATED_NOTICE
from biovnn_core.runs import background
from biovnn_core.runs.jobs import Job, read_job
from biovnn_core.storage import store

from ui import address, charts
from ui.messages import explained, plain


def download_form() -> None:
    """What a release holds, then one button that fetches it and trains."""
    release = st.selectbox(
        "DepMap release", list(RELEASES), list(RELEASES).index(DEFAULT_RELEASE), help="The paper used 19Q3 and 20Q2."
    )
    st.table(download_table(release).map(plain), hide_index=True)
    if st.button("Download and train", type="primary"):
        with explained():
            start(Job(name=f"depmap-{release}", release=release))


def start(job: Job) -> None:
    """Start a run in the background, and show it."""
    background.start(job)
    st.rerun()


def watch() -> None:
    """Show the unfinished runs, and keep them current while any is training."""
    runs = background.runs()
    watched: set[str] = st.session_state.setdefault("watched", set())
    for name in sorted(watched - {run.name for run in runs}):
        if store.exists(name):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.success(plain(f"{name} has finished training."))
                if st.button("Open it", key=f"open_{name}"):
                    watched.discard(name)
                    address.go("targets", model=name)
    watched.update(run.name for run in runs)
    running = {run.name for run in runs if run.running}
    st.fragment(_runs, run_every=1 if running else None)(running)


def _runs(were_running: set[str]) -> None:
    runs = background.runs()
    if {run.name for run in runs if run.running} != were_running:
        st.rerun()
    for run in runs:
        with st.container(border=True), explained():
            _run(run)


def _run(run: background.Run) -> None:
    status = run.status
    left = status.seconds_left
    pace = "" if left is None else f", about {left / 60:.0f} min left" if left > 90 else f", about {left:.0f} s left"
    st.progress(
        min(status.done, 1.0),
        plain(f"{run.name}: {status.step}{pace}" if run.running else f"{run.name}: stopped at {status.step.lower()}"),
    )
    if status.error:
        st.error("The run failed.")
        st.text(status.error)  # It may hold an address or a path to copy.
    with st.container(horizontal=True):
        if run.running:
            st.button("Cancel", key=f"cancel_{run.name}", on_click=background.cancel, args=(run.name,))
        elif st.button("Resume", key=f"resume_{run.name}", type="primary"):
            start(read_job(run.name))
        if not run.running and st.button("Discard", key=f"discard_{run.name}"):
            background.discard(run.name)
            st.session_state["watched"].discard(run.name)
            st.rerun()
    if status.history:
        source = f"BioVNN run {run.name}. " + f"{SIMULATED_NOTICE}." * read_job(run.name).simulated
        charts.show(loss_chart(status.history), source, key=f"loss_{run.name}")
