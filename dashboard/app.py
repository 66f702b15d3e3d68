"""BioVNN Explorer. Run it with ``streamlit run dashboard/app.py``."""

import sys

import streamlit as st
from starlette.formparsers import MultiPartParser

# The server would otherwise spool any upload over a megabyte to a temporary file.
MultiPartParser.spool_max_size = sys.maxsize

MENU = {
    "Explore": [
        ("targets", "Targets", "target"),
        ("gene", "Gene", "genetics"),
        ("hierarchy", "Hierarchy", "account_tree"),
        ("reactions", "Reactions", "hub"),
        ("cell_line", "Cell line", "microbiology"),
        ("groups", "Compare groups", "compare_arrows"),
        ("samples", "My samples", "upload_file"),
    ],
    "Manage": [("models", "Models", "monitoring"), ("training", "Data and training", "model_training")],
}

# Without an icon of its own, the tab would fetch each page's menu icon from Google.
st.set_page_config(page_icon="🧬", layout="wide", initial_sidebar_state=230)
page = st.navigation(
    {
        section: [st.Page(f"../pages/{file}.py", title=title, icon=f":material/{icon}:") for file, title, icon in pages]
        for section, pages in MENU.items()
    }
)
st.html("<style>.stMainBlockContainer { padding-inline: 2.2rem }</style>")
st.title(page.title, anchor=False)

# The menu and the title are on screen before these slow imports start.
from ui import address, messages, models  # noqa: E402

address.begin(page.url_path)
with messages.explained():
    models.choose()
    page.run()
address.publish()
models.warm_up()
