"""The pages, by the one name and icon that each has everywhere."""

import streamlit as st

NAME = "BioVNN Explorer"
SECTIONS = {
    "": {"home": ("Home", "home")},
    "Explore": {
        "targets": ("Targets", "target"),
        "gene": ("Gene", "genetics"),
        "hierarchy": ("Hierarchy", "account_tree"),
        "reactions": ("Reactions", "hub"),
        "cell_line": ("Cell line", "microbiology"),
        "groups": ("Compare groups", "compare_arrows"),
        "samples": ("My samples", "upload_file"),
    },
    "Manage": {"models": ("Models", "monitoring"), "training": ("Data and training", "model_training")},
}
PAGES = {page: words for pages in SECTIONS.values() for page, words in pages.items()}


def page(name: str) -> st.Page:
    """A page for the menu."""
    title, icon = PAGES[name]
    return st.Page(f"../pages/{name}.py", title=title, icon=f":material/{icon}:")


def link(name: str, label: str | None = None, **choices: str) -> None:
    """A link that opens a page as the menu does, but for some choices."""
    title, icon = PAGES[name]
    st.page_link(f"../pages/{name}.py", label=f"**{label or title}**", icon=f":material/{icon}:", query_params=choices)
