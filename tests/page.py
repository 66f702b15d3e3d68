"""A page of the dashboard, run without a browser."""

from streamlit.testing.v1 import AppTest

from biovnn_core.common.paths import APP


def show(page, **address):
    app = AppTest.from_file(APP.with_name("frame.py"), default_timeout=120).switch_page(f"../pages/{page}.py")
    app.query_params.update(address)
    app.run()
    assert not app.exception, (page, address, app.exception[0].message, app.exception[0].stack_trace[-2:])
    return app


def words(elements):
    return " ".join(element.value for element in elements).replace("\\", "").replace("\u2060", "")
