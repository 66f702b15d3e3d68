"""The annotations and the screen that a user adds to their samples, kept in this session's memory."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from biovnn_core.common.errors import InputError
from biovnn_core.explain.cohorts import PredictedCohort, predict_cohort
from biovnn_core.explain.own_screens import OwnScreen, read_screen
from biovnn_core.io.sources import Upload
from biovnn_core.model.model import Model
from biovnn_core.model.preprocessing import Samples

from ui.messages import plain

LABELS = {
    "annotations": "Add annotations: a table with a row for each sample, and columns such as subtype or response",
    "screen": "Add your CRISPR screen of any of these samples: gene effect, probabilities or 0/1 calls",
}


def box(kind: str) -> None:
    """Take in one file. It outlasts a visit to another page, as the upload box's own would not."""
    state = st.session_state
    key = f"upload_{kind}_{state.setdefault('cohort_round', 0)}"

    def keep(upload: Upload | None) -> None:
        state[f"kept_{kind}"] = upload
        state["cohort_round"] += 1

    if upload := state.get(f"kept_{kind}"):
        st.button(
            plain(f"Remove {upload.name}"), key=f"{key}_remove", on_click=keep, args=(None,), icon=":material/delete:"
        )
    else:
        st.file_uploader(LABELS[kind], key=key, on_change=lambda: keep(Upload(state[key].name, state[key].getvalue())))


def cohort(model: Model, samples: Samples) -> tuple[PredictedCohort, str]:
    """The samples with their annotations, and the reason if those could not be used."""
    upload = st.session_state.get("kept_annotations")

    def make() -> tuple[PredictedCohort, str]:
        try:
            return predict_cohort(model, samples, metadata=upload), ""
        except InputError as error:
            return predict_cohort(model, samples), f"The annotations are not used. {error}"

    return remembered("cohort", make, model, samples, upload)


def screen(cohort: PredictedCohort) -> OwnScreen | None:
    """The user's screen, if they added one."""
    upload = st.session_state.get("kept_screen")
    return remembered("screen", lambda: read_screen(cohort, upload), cohort, upload) if upload else None


def remembered[Result](name: str, make: Callable[[], Result], *inputs: Any) -> Result:
    """The latest result under a name while its inputs stay the same, for this session alone."""
    results = st.session_state.setdefault("cohort_results", {})
    if name not in results or results[name][0] != inputs:
        if name == "cohort":
            results.clear()  # All else was made from it, and would keep removed files in memory.
        results[name] = inputs, make()
    return results[name][1]
