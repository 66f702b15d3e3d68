"""Training runs on a page: start a download, watch, cancel and resume."""

from dataclasses import dataclass

import streamlit as st

from biovnn_core.datasets.catalogue import DEFAULT_RELEASE, RELEASES
from biovnn_core.datasets.downloads import download_table, has_copy_number
from biovnn_core.figures.performance import loss_chart
from biovnn_core.io.sources import Upload
from biovnn_core.model.manifest import SIMULATED_NOTICE
from biovnn_core.runs import background
from biovnn_core.runs.jobs import Job, download_job, read_job
from biovnn_core.storage import store
from biovnn_core.training.devices import choose_device, device_names

from ui import address, charts
from ui.messages import plain
from ui.stored import refusals, show_report

REPLACE = "Replace a stopped run of this name, and a model once the new one is whole"


@dataclass
class Watched:
    """A run that this session has seen, with the id of the model that had its name then."""

    earlier_model: str
    has_finished: bool = False


def download_form() -> None:
    """What a release holds, then one button that fetches it and trains."""
    left, right = st.columns(2)
    release = left.selectbox(
        "DepMap release", list(RELEASES), list(RELEASES).index(DEFAULT_RELEASE), help="The paper used 19Q3 and 20Q2."
    )
    with right:
        device = pick_device()
    copy_number = has_copy_number(release) and st.checkbox("Take copy number too (1.4 GB)")
    drugs = st.checkbox("Predict drugs too, from PRISM's screen (264 MB)")
    st.table(download_table(release, copy_number=copy_number, drugs=drugs).map(plain), hide_index=True)
    job = download_job(release, copy_number=copy_number, drugs=drugs, device=device)
    replace = background.is_taken(job.name) and st.checkbox(REPLACE, help=f"The model will be named {job.name}.")
    notice = st.container()
    if st.button("Download and train", type="primary"):
        with notice, refusals():
            start(job.model_copy(update={"replace": replace}))


def pick_device() -> str:
    """Offer the devices of this machine, and say which one is the automatic choice."""
    automatic, notes = _automatic_device()
    device = st.selectbox(
        "Device",
        device_names(),
        format_func=lambda name: f"Automatic: {automatic}" if name == "auto" else name,
        help="Automatic takes a GPU that works, and goes on with the CPU if the GPU's memory runs out.",
    )
    for note in notes:
        st.caption(plain(note))
    return device


def start(job: Job, uploads: dict[str, list[Upload]] | None = None) -> None:
    """Start a run in the background, and show it."""
    before = store.identify(job.name)
    background.start(job, uploads)
    _watched()[job.name] = Watched(before)
    st.session_state["just_started"] = True
    st.rerun()


def watch() -> None:
    """Show the unfinished runs, and keep them current while any is training."""
    runs = background.runs()
    for name in _finished({run.name for run in runs}):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.success(plain(f"{name} has finished training."))
            if st.button("Open it", key=f"open_{name}"):
                del _watched()[name]
                address.go("targets", model=name)
        show_report(store.read_manifest(name).report, expanded=True)
    running = {run.name for run in runs if run.running}
    st.fragment(_runs, run_every=1 if running else None)(running)


def _watched() -> dict[str, Watched]:
    return st.session_state.setdefault("watched", {})


def _finished(unfinished: set[str]) -> list[str]:
    """The runs that this session saw store a model. One that was discarded is gone too, but leaves no new model."""
    watched = _watched()
    for name in unfinished:
        if name not in watched or watched[name].has_finished:
            watched[name] = Watched(store.identify(name))
    for name in set(watched) - unfinished:
        identity = store.identify(name)
        if identity and identity != watched[name].earlier_model:
            watched[name].has_finished = True
        else:
            del watched[name]
    return sorted(set(watched) - unfinished)


@st.cache_resource(show_spinner=False)
def _automatic_device() -> tuple[str, list[str]]:
    notes: list[str] = []
    return str(choose_device("auto", lambda update: notes.extend(update.notes))), notes


def _runs(were_running: set[str]) -> None:
    runs = background.runs()
    if {run.name for run in runs if run.running} != were_running:
        st.rerun()
    for run in runs:
        with st.container(border=True), refusals():
            _run(run)


def _run(run: background.Run) -> None:
    status = run.status
    text = f"{status.step}{_time_left(status.seconds_left)}" if run.running else f"stopped at “{status.step}”"
    st.progress(min(status.done, 1.0), plain(f"{run.name}: {text}"))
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
            st.rerun()
    show_report(status.notes, expanded=False)
    if status.history:
        source = f"BioVNN run {run.name}."
        if read_job(run.name).simulated:
            source += f" {SIMULATED_NOTICE}."
        charts.show(loss_chart(status.history), source, key=f"loss_{run.name}")


def _time_left(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f", about {seconds / 60:.0f} min left" if seconds > 90 else f", about {seconds:.0f} s left"
