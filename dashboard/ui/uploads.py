"""The user's own files, kept in this session's memory until they are removed."""

import pandas as pd
import streamlit as st

from biovnn_core.common.errors import InputError
from biovnn_core.explain.neighbours import example_samples, resemblance
from biovnn_core.io.sources import Upload
from biovnn_core.model.model import Model
from biovnn_core.model.preprocessing import Samples

from ui import address
from ui.messages import plain

ROW_HEIGHT, ROWS_IN_VIEW = 100, 3


def samples(model: Model) -> tuple[Samples, pd.DataFrame]:
    """Take in new files, list all that are kept, and give their samples and how familiar each is."""
    state = st.session_state
    # A new key empties the box once its files are in our list. Left to itself, it forgets them on another page.
    key = f"upload_{state.setdefault('upload_round', 0)}"
    st.file_uploader(
        "Add expression in any unit: CSV, TSV, xlsx, GCT, RSEM or STAR; genes in rows or columns",
        accept_multiple_files=True,
        key=key,
        on_change=_add,
        args=(model, key),
    )
    for refusal in state.pop("refusals", []):
        st.error(plain(refusal))
    if not _kept():
        st.caption("Until you upload a file, a few of the model's own lines stand in as an example.")
    else:
        _show_list()
    if state.get("samples", (None,))[0] != model.manifest.id:
        with st.spinner("Reading…"):
            _keep_read(model, model.read_samples(*([upload for upload, _, _ in _kept()] or [example_samples(model)])))
    return state["samples"][1:]


def _keep_read(model: Model, read: Samples) -> None:
    st.session_state["samples"] = model.manifest.id, read, resemblance(model, read)


def _kept() -> list[tuple[Upload, list[str], list[str]]]:
    """Each file, with the names of its samples and the report of its reading."""
    return st.session_state.setdefault("uploads", [])


def _show_list() -> None:
    with st.container(border=True, height="content" if len(_kept()) <= ROWS_IN_VIEW else ROW_HEIGHT * ROWS_IN_VIEW):
        for place, (_, _, report) in enumerate(_kept()):
            left, right = st.columns([6, 1])
            left.text("\n".join(report))
            key = f"remove_{st.session_state['upload_round']}_{place}"
            right.button("Remove", key=key, on_click=_remove, args=(place,), icon=":material/delete:")


def _add(model: Model, key: str) -> None:
    before = len(_kept())
    for file in st.session_state[key]:
        upload = Upload(file.name, file.getvalue())
        try:
            read = model.read_samples(upload)
            for other, names, _ in _kept():
                if twice := read.coverage.index.intersection(names).tolist():
                    raise InputError(f"{other.name} already has a sample {twice[0]!r}. Rename it, or remove that file.")
            _kept().append((upload, list(read.coverage.index), read.reports[0].lines()))
            added = read
        except InputError as error:
            st.session_state.setdefault("refusals", []).append(f"{file.name} was not added. {error}")
    st.session_state["upload_round"] += 1
    if len(_kept()) > before:
        st.session_state.pop("samples", None)
        # Several files are joined by reading them together. One alone has just been read.
        if len(_kept()) == 1:
            _keep_read(model, added)
        address.put(sample=_kept()[before][1][0], gene=None)


def _remove(place: int) -> None:
    _, names, _ = _kept().pop(place)
    st.session_state["upload_round"] += 1
    st.session_state.pop("samples", None)
    if address.get("sample") in names:
        address.put(sample=None, gene=None)
