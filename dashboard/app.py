"""BioVNN Explorer. Run it with ``streamlit run dashboard/app.py``."""

import sys
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from threading import Thread

import streamlit as st
from starlette.formparsers import MultiPartParser

from ui import warming

# The server would otherwise spool any upload over a megabyte to a temporary file.
MultiPartParser.spool_max_size = sys.maxsize


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    """Import the core while the browser starts."""
    warming.core()
    if not st.get_option("server.headless"):
        # Streamlit opens a browser only for a plain script.
        address = f"http://localhost:{st.get_option('server.port')}/{st.get_option('server.baseUrlPath')}"
        Thread(target=webbrowser.open, args=[address], daemon=True).start()
    yield


app = st.App("frame.py", lifespan=lifespan)
