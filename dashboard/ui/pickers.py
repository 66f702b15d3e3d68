"""Pickers for the things that pages are about."""

import json
from collections.abc import Callable, Sequence
from functools import partial

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from biovnn_core.common.errors import InputError
from biovnn_core.data.drug_names import drug_stem
from biovnn_core.explain.accuracy import grade, resting_lineage
from biovnn_core.explain.cache import cached
from biovnn_core.explain.drugs import one_screen
from biovnn_core.explain.groupings import groupings
from biovnn_core.explain.terms import describe_target
from biovnn_core.explain.wording import accuracy_sentence
from biovnn_core.io.sources import Upload
from biovnn_core.model.gene_drugs import DRUG_NOTICE
from biovnn_core.model.model import Model
from biovnn_core.model.preprocessing import Samples
from biovnn_core.reference.genes import gene_name, other_symbols
from biovnn_core.views.names import find_feature, find_sample, find_screened, find_target
from biovnn_core.views.search import entries

from ui import address
from ui.messages import plain

# The paper's own example.
EXAMPLE_GENE = "ITGAV"


def anything(model: Model) -> str | None:
    """The name of any gene, drug, line or pathway, in the run in which it was chosen or typed."""
    return address.ask("Find a gene, drug, cell line or pathway", "anything", _all_options(model))


def gene(model: Model, *, default: str | None = None) -> str:
    """A target."""
    options, default = _gene_options(model), default or default_gene(model)
    return address.search(_label(model), "gene", options, default=default, find=partial(find_target, model))


def screened_gene(model: Model) -> str:
    """Any screened gene. The targets are offered first."""
    options = _gene_options(model, screened=True)
    find = partial(find_screened, model)
    return address.search(_label(model), "gene", options, default=default_gene(model), find=find)


def _label(model: Model) -> str:
    return "Gene or drug" if model.measured.drugs else "Gene"


def feature(model: Model, listed: Sequence[str]) -> str:
    """Any measurement; some are listed, and the first is the default."""
    options = json.dumps([[gene, gene, gene_name(gene)] for gene in listed])
    return address.search("Feature", "feature", options, default=listed[0], find=partial(find_feature, model))


def default_gene(model: Model) -> str:
    """The paper's example if the model predicts it, else the most surely predicted target."""
    targets = model.targets
    if targets["predictable"].get(EXAMPLE_GENE, False):
        return EXAMPLE_GENE
    return one_screen(model, targets, drugs=False)["auroc_low"].fillna(0).idxmax()


def screen(model: Model) -> bool:
    """Whether to list the drugs rather than the genes. There is a choice only if the model has both."""
    if 0 < len(model.measured.drugs) < len(model.targets):
        return address.view("List", "list", {"genes": "Genes", "drugs": "Drugs"}, width="content") == "drugs"
    return bool(model.measured.drugs)


def verdict(model: Model, gene: str) -> None:
    """Say how well a gene is predicted; this goes before any explanation of it."""
    sentence = plain(accuracy_sentence(model, gene))
    accuracy = grade(model, gene)
    if accuracy in ("low", "none"):
        st.warning(sentence, icon=":material/warning:")
    elif accuracy == "high" and resting_lineage(model, gene) is None:
        st.success(sentence, icon=":material/check_circle:")
    else:
        st.info(sentence, icon=":material/contrast:")
    if gene in model.measured.drugs:
        st.caption(DRUG_NOTICE)


def pathway(
    model: Model,
    listed: Sequence[str],
    *,
    default: str | None = None,
    label: str = "Pathway",
    check: Callable[[str], object] = str,
) -> str:
    """A pathway, searched by name or id. ``check`` raises for one that cannot be shown."""
    names = model.hierarchy.names

    def find(name: str) -> str:
        check(found := model.find_pathway(name))
        return found

    options = json.dumps([[key, names[key], ""] for key in listed])
    return address.search(label, "pathway", options, default=default or listed[0], find=find, name=names.__getitem__)


def line(model: Model, *, default: str, key: str = "line", label: str = "Cell line") -> str:
    """A line of the cohort, searched by any spelling of its name, its id or its lineage."""
    names = model.lines["name"]
    return address.search(
        label, key, _line_options(model), default=default, find=model.find_line, name=names.__getitem__
    )


def sample(samples: Samples) -> str:
    """One of the user's samples."""
    names = samples.coverage.index
    options = json.dumps([[name, name, ""] for name in names])
    return address.search("Sample", "sample", options, default=names[0], find=partial(find_sample, samples))


def grouping(
    model: Model, label: str, *, key: str = "by", none: str | None = None, show_notes: bool = True
) -> pd.Series | None:
    """A column that sorts lines into groups, from the metadata or from a table that the user adds."""
    groups, notes = all_groupings(model)
    options = [*filter(None, [none]), *groups.columns]
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        column = address.pick(label, key, options) if options else None
        with st.popover("Add a table"):
            st.file_uploader(
                "A table with a row for each line, its id or name first: mutation status, say. A list of lines is a "
                "group too. It stays in this browser session.",
                key="metadata_upload",
                on_change=lambda: _keep_metadata(model, st.session_state["metadata_upload"]),
            )
            if upload := st.session_state.get("metadata"):
                st.button(plain(f"Stop using {upload.name}"), on_click=_keep_metadata, args=(model, None))
    if refusal := st.session_state.pop("metadata_refusal", None):
        st.error(plain(refusal))
    if notes and show_notes:
        with st.expander("Not all of your table is used", icon=":material/warning:"):
            st.text("\n".join(notes))
    return groups.get(column)


def all_groupings(model: Model) -> tuple[pd.DataFrame, list[str]]:
    """The model's metadata columns, after any that the user added, and what was lost from those."""
    if upload := st.session_state.get("metadata"):
        try:
            return groupings(model, upload)
        except InputError as error:
            return groupings(model)[0], [f"{upload.name} does not fit this model. {error}"]
    return groupings(model)


def _keep_metadata(model: Model, file: UploadedFile | None) -> None:
    upload = Upload(file.name, file.getvalue()) if file else None
    try:
        groupings(model, upload)
    except InputError as error:
        st.session_state["metadata_refusal"] = f"{upload and upload.name} was not added. {error}"
        return
    st.session_state["metadata"] = upload
    address.put(by=None, rows=None, value=None, against=None)


@cached
def _gene_options(model: Model, *, screened: bool = False) -> str:
    """A gene is also offered for the name of a screened drug against it, and that drug for the gene's."""
    genes = [*model.blueprint.targets, *(model.dataset.screen.values.columns if screened else [])]
    others = {gene: other_symbols(gene) for gene in genes}
    for name, drug in model.measured.drugs.items():
        others[name] += [drug_stem(name), *sorted(drug.genes)]
        for gene in drug.genes & others.keys():
            others[gene] += [name, drug_stem(name)]
    return json.dumps([[gene, gene, describe_target(model, gene), *names] for gene, names in others.items()])


@cached
def _line_options(model: Model) -> str:
    lines = model.lines.sort_values("name")[["name", "lineage"]].fillna("")
    return json.dumps(list(lines.itertuples()))


@cached
def _all_options(model: Model) -> str:
    return json.dumps(entries(model))
