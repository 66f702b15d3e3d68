"""Where a stored model came from, adding to it, and deleting it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import streamlit as st

from biovnn_core.common.errors import InputError
from biovnn_core.datasets import catalogue
from biovnn_core.datasets.downloads import download_reference
from biovnn_core.runs.additions import add_reference, describe_reference
from biovnn_core.storage import store

from ui import address
from ui.messages import plain

if TYPE_CHECKING:
    from biovnn_core.common.progress import Progress
    from biovnn_core.model.model import Model
    from biovnn_core.reference.knowledge import Reference

# These have no effect on the additive network.
DESCENT_SETTINGS = ("max_epochs", "patience", "batch_size", "width_rule", "mask_rule")


@contextmanager
def refusals() -> Iterator[None]:
    """Show, as an error, why something that the user asked for was not done."""
    try:
        yield
    except InputError as error:
        st.error(plain(error), icon=":material/error:")


def typed_path(text: str) -> Path | None:
    """A path from a text box. Windows's "Copy as path" adds quotes."""
    return Path(path) if (path := text.strip().strip('"')) else None


def show_report(sentences: list[str], *, expanded: bool) -> None:
    """How a run's files were read, and what it made of them."""
    if sentences:
        st.expander("Training report", expanded).text("\n".join(sentences))


def show_provenance(model: Model) -> None:
    """A model's origin, settings and training report."""
    manifest = model.manifest
    size = (
        f"{len(model.hierarchy):,} pathways, {len(model.blueprint.features):,} features, {len(model.targets):,} targets"
    )
    has_descent = model.architecture.follows_paper
    facts = {
        "Id": manifest.id,
        "Trained": f"{manifest.created:%Y-%m-%d %H:%M} UTC on {manifest.device}, fitting in {manifest.seconds:,.0f} s",
        "Lines": f"{len(model.folds):,} screened, {len(model.lines) - len(model.folds):,} unscreened",
        "Network": f"{size}, {manifest.parameters:,} parameters" if has_descent else size,
        "Reference": describe_reference(model),
        "Versions": ", ".join(f"{package} {version}" for package, version in manifest.versions.items()),
        **{file: f"sha256 {digest[:32]}…" for file, digest in manifest.inputs.items()},
    }
    settings = {
        name.replace("_", " ").capitalize(): ", ".join(value) if isinstance(value, tuple) else value
        for name, value in manifest.settings
        if has_descent or name not in DESCENT_SETTINGS
    }
    for slot, table in zip(st.columns([5, 2], gap="large"), [facts, settings], strict=True):
        slot.table({plain(name): plain(fact) for name, fact in table.items()}, border="horizontal")
    show_report(manifest.report, expanded=True)


def reference_button(model: Model) -> None:
    """Give a model reactions and drugs, from a folder or by download."""
    # A new key closes it, once something has been added or another model is shown.
    key = f"add_{model.manifest.id}_{len(model.manifest.report)}"
    with st.popover("Add reactions and drugs", icon=":material/add:", key=key):
        st.markdown("This needs no retraining: the pathways, targets and predictions stay as they are.")
        with st.form("add_reference", border=False, enter_to_submit=False):
            folder = typed_path(st.text_input("Folder with Reactome and DGIdb", placeholder="Path"))
            from_folder = st.form_submit_button("Add from the folder")
        licences = dict.fromkeys(f"{remote.publisher} ({remote.licence})" for remote in catalogue.REFERENCE)
        st.caption(plain(f"Or fetch them from {' and '.join(licences)}."))
        if not (st.button("Download and add") or from_folder):
            return
        with refusals():
            if from_folder and folder is None:
                raise InputError("Give the folder's path.")
            source, notes = (folder, []) if folder and from_folder else _download()
            added = add_reference(model.name, source)
            announce(" ".join([f"{model.name} now has {describe_reference(added)}.", *notes]))
            st.rerun()


def delete_button(name: str, label: str = "Delete this model") -> None:
    """A button with a confirmation that holds for this very model, and for no other that is shown in its place."""
    identity = store.identify(name)
    with st.popover(plain(label), icon=":material/delete:", key=f"delete_{name}_{identity}"), refusals():
        if st.button(plain(f"Delete {name} for good"), type="primary", key=f"confirm_{name}_{identity}"):
            store.delete(name, identity=identity)
            announce(f"Deleted the model {name}.")
            address.go(model=None if address.get("model") == name else address.get("model"))


def announce(message: str) -> None:
    """Have the next run of the page say what was done."""
    st.session_state["announcement"] = message


def _download() -> tuple[Reference, list[str]]:
    bar, notes, shown = st.progress(0.0), [], ""

    def show(update: Progress) -> None:
        nonlocal shown
        if shown != (shown := update.step):
            bar.progress(update.done, plain(update.step))
        for note in update.notes:
            notes.append(note)
            st.text(note)

    return download_reference(show), notes
