"""What the user adds to their samples' expression: genotype, and their word against what was found."""

from typing import Any

import pandas as pd
import streamlit as st

from biovnn_core.common.errors import InputError
from biovnn_core.data.features import COPY_NUMBER, MUTATION, TRAIT
from biovnn_core.explain.neighbours import resemblance
from biovnn_core.explain.sample_notes import genotype_notes, overrule_notes
from biovnn_core.io.sources import Upload
from biovnn_core.model.model import Model
from biovnn_core.model.preprocessing import Samples

from ui.messages import plain

# Each of ``read_samples``'s options: its label, and the name of each value. The first is the default.
CHOICES: dict[str, tuple[str, dict[str, bool | None]]] = {
    "tissue": ("Stroma and immune cells", {"Find out": None, "Tissue": True, "Pure cells": False}),
    "length_bias": ("Gene length bias", {"Find out": None, "As in counts": True, "None": False}),
    "shrink": ("Another platform", {"Less weight": True, "Full weight": False}),
}
GENOTYPE = {
    MUTATION: ("mutations", "Mutations: MAF, list or 0/1 matrix"),
    COPY_NUMBER: ("copy_number", "Copy number by gene"),
    TRAIT: ("traits", "Traits, such as MSI"),
}


def apply(model: Model, samples: Samples, near: pd.DataFrame) -> tuple[Samples, pd.DataFrame]:
    """Offer the options, and give the samples as they then stand, with what was found in each."""
    state, options = st.session_state, {}
    with st.expander("Add genotype, or overrule what was found" if model.genotype_kinds else "Overrule what was found"):
        with st.container(horizontal=True, gap="large"):
            for option, (label, values) in CHOICES.items():
                if (chosen := _choose(option, label, list(values))) != next(iter(values)):
                    options[option] = values[chosen]
        if model.genotype_kinds:
            for kind, column in zip(model.genotype_kinds, st.columns(len(model.genotype_kinds)), strict=True):
                with column:
                    options |= _genotype(kind)
        elif any(state.get(f"genotype_{kind}") for kind in GENOTYPE):
            st.caption("This model was trained without genotype, so the files that you added for it are not used.")
    if options:
        before = state.get("prepared")
        if before is None or before[0] is not samples or before[1] != options:
            with st.spinner("Reading…"):
                state["prepared"] = samples, options, *_prepare(model, samples, options)
        samples, near, refusal = state["prepared"][2:]
        if refusal:
            st.error(plain(refusal))
    else:
        state.pop("prepared", None)
    if notes := [*genotype_notes(model, samples), *overrule_notes(samples.overrule)]:
        st.caption(plain(" ".join(notes)))
    return samples, near


def _prepare(model: Model, samples: Samples, options: dict[str, Any]) -> tuple[Samples, pd.DataFrame, str]:
    try:
        prepared, refusal = model.read_samples(samples, **options), ""
    except InputError as error:
        prepared = model.read_samples(samples, **{key: value for key, value in options.items() if key in CHOICES})
        refusal = f"No genotype is used until this is mended. {error}"
    return prepared, resemblance(model, prepared), refusal


def _choose(option: str, label: str, names: list[str]) -> str:
    """A widget forgets its value on another page, so the choice is kept beside it."""
    kept, key = st.session_state.setdefault("overruled", {}), f"overrule_{option}"
    st.session_state[key] = kept.get(option, names[0])
    st.radio(label, names, key=key, horizontal=True, on_change=lambda: kept.update({option: st.session_state[key]}))
    return st.session_state[key]


def _genotype(kind: str) -> dict[str, Any]:
    """One kind's files, as an option of ``read_samples``. Mutations may be in several; a new file of another kind
    replaces the last."""
    state, (option, label) = st.session_state, GENOTYPE[kind]
    kept: list[Upload] = state.setdefault(f"genotype_{kind}", [])
    key = f"upload_{kind}_{state.setdefault('genotype_round', 0)}"

    def add() -> None:
        if kind == MUTATION:
            kept.extend(Upload(file.name, file.getvalue()) for file in state[key])
        elif state[key]:
            kept[:] = [Upload(state[key].name, state[key].getvalue())]
        state["genotype_round"] += 1

    def remove(place: int) -> None:
        del kept[place]

    st.file_uploader(label, accept_multiple_files=kind == MUTATION, key=key, on_change=add)
    for place, upload in enumerate(kept):
        st.button(plain(f"Remove {upload.name}"), key=f"{key}_{place}", on_click=remove, args=(place,))
    return {option: list(kept) if kind == MUTATION else kept[0]} if kept else {}
