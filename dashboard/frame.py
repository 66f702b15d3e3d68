"""What surrounds every page: the menu, the title, the model and the address."""

import streamlit as st

from ui import components, menu, warming

# The last two are components that only run a script.
STYLE = ".stMainBlockContainer { padding: 3.5rem 2.2rem } .st-key-history, .st-key-setup { display: none }"

# Without an icon of its own, the tab would fetch each page's menu icon from Google.
st.set_page_config(page_icon="🧬", layout="wide", initial_sidebar_state=230)
page = st.navigation({section: [menu.page(name) for name in names] for section, names in menu.SECTIONS.items()})
st.set_page_config(page_title=f"{page.title} · {menu.NAME}")
st.html(f"<style>{STYLE}</style>")
st.title(page.title if page.url_path else menu.NAME, anchor=False)
components.mount("setup", key="setup", data={"plotly": components.plotly_address()})

# The menu and the title are on screen, and the browser fetches Plotly, while the slow imports finish.
warming.core().join()
from ui import address, messages, models  # noqa: E402

address.begin(page.url_path or "home")
with messages.explained():
    models.choose()
    page.run()
address.publish()
warming.go_on()
