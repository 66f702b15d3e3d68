"""Hand a model to a colleague as one file, and take in theirs."""

from typing import TYPE_CHECKING

import streamlit as st

from biovnn_core.common.errors import InputError
from biovnn_core.io.sources import Upload
from biovnn_core.storage import archive

from ui import address, tables
from ui.stored import announce, refusals, typed_path

if TYPE_CHECKING:
    from biovnn_core.model.model import Model


def export_button(model: Model) -> None:
    """Download a model."""
    tables.download(
        "Export this model",
        lambda: archive.pack(model),
        f"{model.name}{archive.SUFFIX}",
        help="One file for a colleague to import. It holds the measurements of every line that the model knows.",
    )


def import_form() -> None:
    """Store an exported model, and open it."""
    with st.form("import", border=False, enter_to_submit=False):
        upload = st.file_uploader(f"Exported model ({archive.SUFFIX})", help="It holds data alone; no code is run.")
        path = typed_path(st.text_input("Or its path on this machine", placeholder="For a file too large to upload"))
        name = st.text_input("Name for it", placeholder="By default, the file's name").strip()
        replace = st.checkbox("Replace a model of this name")
        notice = st.container()
        if not st.form_submit_button("Import", type="primary"):
            return
    with notice, refusals(), st.spinner("Checking the model…"):
        source = Upload(upload.name, upload.getvalue()) if upload else path
        if source is None or (upload and path):
            raise InputError("Give either a file or a path.")
        model = archive.import_model(source, name, replace=replace)
        announce(f"Imported the model {model.name}.")
        address.go("targets", model=model.name)
