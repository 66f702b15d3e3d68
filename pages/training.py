"""Get data, and train models in the background."""

from typing import Any

import streamlit as st

from biovnn_core.architectures.registry import ARCHITECTURES
from biovnn_core.common.errors import InputError
from biovnn_core.common.settings import TARGET_RULES, make_settings
from biovnn_core.data.lines import split_names
from biovnn_core.io.sources import Upload
from biovnn_core.runs.jobs import Job

from ui import address, runs, sharing
from ui.stored import refusals, typed_path

SOURCES = {
    "download": "Download from DepMap",
    "upload": "Upload files",
    "files": "Files on this machine",
    "simulated": "Simulated data",
    "import": "Import a model",
}
REQUIRED = ("expression", "dependency")
SCREENS = {"dependency", "drugs"}
FILES = {
    "folder": ("Folder with a DepMap release", "Any release from 19Q3 on, under DepMap's file names."),
    "reference": (
        "Folder with Reactome and DGIdb",
        "Under their publishers' names. Without them, the built-in Reactome serves, with no reactions or drugs.",
    ),
    "expression": ("Expression file", "Lines and genes, either way round, in any unit."),
    "dependency": ("Dependency file", "Probabilities, calls or gene effect."),
    "drugs": ("Drug screen", "GDSC's or PRISM's curves, or a matrix; beside the dependency file or in its place."),
    "drug_targets": ("Drug targets file", "A row for each drug, with its genes between semicolons."),
    "samples": ("Metadata file", "Names, lineages and patients of the lines."),
    "mutations": ("Mutation files", "MAFs, lists of sample, gene and protein change, or 0/1 matrices."),
    "copy_number": ("Copy number file", "By gene: ratios, log2 ratios, absolute copies or GISTIC's calls."),
    "traits": ("Traits file", "A row for each line, with columns such as MSI and ploidy."),
    "gene_sets": ("Gene sets (GMT)", "Gene Ontology or MSigDB, say, in place of Reactome."),
    "relations": ("Relations of those gene sets", "A parent and a child on each line."),
    "lines": ("File that lists the lines to learn from", "The others become unscreened lines."),
}


def two_columns(count: int) -> list[Any]:
    return [slot for _ in range(0, count, 2) for slot in st.columns(2)][:count]


def ask_for_paths() -> dict[str, Any]:
    needs = {"folder": "Path; or give the two files below"} | dict.fromkeys(REQUIRED, "Path, unless the folder has it")
    paths: dict[str, Any] = {}
    for slot, (role, (label, hint)) in zip(two_columns(len(FILES)), FILES.items(), strict=True):
        if role == "mutations":
            typed = slot.text_area(label, placeholder="Optional paths, one a line", help=hint, height="content")
            paths[role] = tuple(filter(None, map(typed_path, typed.splitlines())))
        else:
            paths[role] = typed_path(slot.text_input(label, placeholder=needs.get(role, "Optional path"), help=hint))
    paths["with_copy_number"] = st.checkbox("Take the folder's copy number too", help="It is a large file.")
    return paths


def ask_for_uploads() -> dict[str, list[Upload]]:
    roles, uploads = [*REQUIRED, *(role for role in FILES if role not in ("folder", *REQUIRED))], {}
    for slot, role in zip(two_columns(len(roles)), roles, strict=True):
        label, hint = FILES[role]
        several = role in ("reference", "mutations")
        label = "Reactome and DGIdb files" if role == "reference" else label
        found = slot.file_uploader(
            label if role in REQUIRED else f"{label}, optional",
            accept_multiple_files=several,
            help=hint,
            key=f"upload_{role}",
        )
        if found:
            uploads[role] = [Upload(file.name, file.getvalue()) for file in (found if several else [found])]
    st.caption("Uploads are kept in the run's folder on this machine until it finishes or is discarded.")
    return uploads


def ask_for_settings() -> dict[str, Any]:
    slots = two_columns(2)
    rule = slots[0].selectbox(
        "Targets",
        TARGET_RULES,
        help="default is every gene with 6 lines in each class (with gene effect, 6 dependent lines), and every drug. "
        "For the paper's network and the dense control, it is the druggable genes.",
    )
    listed = tuple(split_names(slots[1].text_input("Or these genes", placeholder="ITGAV, CDK4, SOX10")))
    slots = list(st.columns(4))
    return {
        "targets": listed or rule,
        "folds": slots[0].number_input("Folds", 1, 20, 5),
        "seed": slots[1].number_input("Seed", 0, 2**31 - 1, 0),
        "max_epochs": slots[2].number_input("Most epochs", 1, 10_000, 200, help="The additive network has none."),
        "shuffle": slots[3].number_input(
            "Random share of the wiring", 0.0, 1.0, 0.0, 0.25, help="Above 0 makes a random-groups control."
        ),
    }


def training_form(source: str) -> None:
    with st.form("run", border=False, enter_to_submit=False):
        job: dict[str, Any] = ask_for_paths() if source == "files" else {}
        uploads = ask_for_uploads() if source == "upload" else {}
        given = {role for role, value in (job | uploads).items() if value}
        slots = two_columns(4)
        job["name"] = slots[0].text_input("Model name", "my-model").strip()
        architecture = slots[1].selectbox(
            "Architecture", ARCHITECTURES, format_func=lambda key: ARCHITECTURES[key].title
        )
        with slots[2]:
            job["device"] = runs.pick_device()
        if source != "simulated":
            job["cut"] = slots[3].number_input(
                "Cut",
                value=None,
                step=0.05,
                placeholder="0.5 for probabilities, −0.5 for gene effect",
                help="A line is dependent at or above this probability, or at or below this gene effect.",
            )
        choices = ask_for_settings()
        job["forest"] = st.checkbox("Also score DepMap's random forest recipe (slow)")
        job["replace"] = st.checkbox(runs.REPLACE)
        notice = st.container()
        submitted = st.form_submit_button("Start training", type="primary")
    if submitted:
        with notice, refusals():
            if source != "simulated" and not ("folder" in given or ("expression" in given and given & SCREENS)):
                raise InputError(
                    f"Give {'a folder, or ' if source == 'files' else ''}both an expression and a dependency file. "
                    "A drug screen can take the place of the second."
                )
            settings = make_settings(architecture=architecture, **choices)
            runs.start(Job(settings=settings, simulated=source == "simulated", **job), uploads)


runs.watch()
# The form folds away once a run starts, which brings the run into view and keeps what was typed.
if st.session_state.pop("just_started", False):
    st.session_state["new_model"] = False
with st.expander("Train a new model", expanded=True, key="new_model", on_change="rerun"):
    source = address.view("Data", "data", SOURCES)
    if source == "download":
        st.markdown(
            "Releases after 24Q4 are only on the DepMap portal: save them with your browser, and give the files."
        )
        runs.download_form()
    elif source == "import":
        sharing.import_form()
    else:
        training_form(source)
st.caption("A run goes on if you close this tab, and a stopped one resumes from its last finished epoch or fold.")
