"""BioVNN Explorer. Run it with ``streamlit run dashboard/app.py``."""

import sys

import streamlit as st
from starlette.formparsers import MultiPartParser

from ui import menu

# The server would otherwise spool any upload over a megabyte to a temporary file.
MultiPartParser.spool_max_size = sys.maxsize

# The last two are components that only run a script.
STYLE = ".stMainBlockContainer { padding: 3.5rem 2.2rem } .st-key-history, .st-key-tables { display: none }"

# Without an icon of its own, the tab would fetch each page's menu icon from Google.
st.set_page_config(page_icon="🧬", layout="wide", initial_sidebar_state=230)
page = st.navigation({section: [menu.page(name) for name in names] for section, names in menu.SECTIONS.items()})
st.set_page_config(page_title=f"{page.title} · {menu.NAME}")
st.html(
    "<style>.stMainBlockContainer { padding: 3.5rem 2.2rem } .st-key-history, .st-key-tables { display: none }</style>"
)
st.title(page.title if page.url_path else menu.NAME, anchor=False)

# The menu and the title are on screen before these slow imports start.
from ui import address, components, messages, models  # noqa: E402

components.mount("tables", key="tables")
address.begin(page.url_path or "home")
with messages.explained():
    models.choose()
    page.run()
address.publish()
models.warm_up()
