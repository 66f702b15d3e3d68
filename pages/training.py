"""Get data, and train models in the background."""

from typing import Any

import streamlit as st

from biovnn_core.common.errors import InputError
from biovnn_core.common.settings import TARGET_RULES, make_settings
from biovnn_core.data.lines import split_names
from biovnn_core.runs.jobs import Job

from ui import address, runs

ARCHITECTURES = {
    "additive": "Additive: the most accurate, in about a minute",
    "paper": "The paper's network: an hour or so on a CPU",
    "dense": "The paper's dense control: many hours on a CPU",
}
FILES = {
    "folder": ("Folder with a DepMap release", "Any release from 19Q3 on, under DepMap's file names."),
    "reference": (
        "Folder with Reactome and DGIdb",
        "Without it, the built-in Reactome serves, with no reactions or drugs.",
    ),
    "expression": ("Expression file", "In place of the folder's."),
    "dependency": ("Dependency file", "Probabilities, calls or gene effect."),
    "samples": ("Metadata file", "Names, lineages and patients of the lines."),
    "gene_sets": ("Gene sets (GMT)", "Gene Ontology or MSigDB, say, in place of Reactome."),
    "relations": ("Relations of those gene sets", "A parent and a child on each line."),
    "lines": ("File that lists the lines to learn from", "The others become unscreened lines."),
}

runs.watch()
sources = {"download": "Download from DepMap", "files": "Files on this machine", "simulated": "Simulated data"}
source = address.view("Data", "data", sources)
if source == "download":
    st.markdown(
        "Releases after 24Q4 are only on the DepMap portal: save them with your browser, and choose *Files on this "
        "machine*."
    )
    runs.download_form()
else:
    with st.form("run"):
        paths: dict[str, Any] = {}
        if source == "files":
            slots = [slot for _ in range(len(FILES) // 2) for slot in st.columns(2)]
            for slot, (role, (label, hint)) in zip(slots, FILES.items(), strict=True):
                # Windows's "Copy as path" adds quotes.
                paths[role] = (
                    slot.text_input(label, placeholder="Optional path" if role != "folder" else "Path", help=hint)
                    .strip()
                    .strip('"')
                    or None
                )
        left, right = st.columns(2)
        name = left.text_input("Model name", "my-model").strip()
        architecture = right.selectbox("Architecture", list(ARCHITECTURES), format_func=ARCHITECTURES.__getitem__)
        left, right = st.columns(2)
        rule = left.selectbox(
            "Targets",
            TARGET_RULES,
            help="default is the druggable and the selective genes; for the paper's network, the druggable ones.",
        )
        listed = tuple(split_names(right.text_input("Or these genes", placeholder="ITGAV, CDK4, SOX10")))
        slots = list(st.columns(4))
        folds = slots[0].number_input("Folds", 1, 20, 5)
        seed = slots[1].number_input("Seed", 0, 2**31 - 1, 0)
        max_epochs = slots[2].number_input("Most epochs", 1, 10_000, 200, help="The additive network has none.")
        shuffle = slots[3].number_input(
            "Random share of the wiring", 0.0, 1.0, 0.0, 0.25, help="Above 0 makes a random-groups control."
        )
        forest = st.checkbox("Also score DepMap's random forest recipe (slow)")
        replace = st.checkbox("Replace a model of this name, once the new one is whole")
        submitted = st.form_submit_button("Start training", type="primary")
    if submitted:
        if source == "files" and not (paths["folder"] or (paths["expression"] and paths["dependency"])):
            raise InputError("Give a folder, or both an expression and a dependency file.")
        settings = make_settings(
            architecture=architecture,
            targets=listed or rule,
            folds=folds,
            seed=seed,
            max_epochs=max_epochs,
            shuffle=shuffle,
        )
        runs.start(
            Job(name=name, settings=settings, simulated=source == "simulated", forest=forest, replace=replace, **paths)
        )
    st.caption(
        "A run has its own process: it goes on if you close this tab, and a stopped one resumes from its last "
        "finished epoch or fold."
    )
