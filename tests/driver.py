"""The dashboard in real Chromium, for the browser tests and the browser benchmark."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import sync_playwright

CHROMIUM = os.environ.get("CHROMIUM") or next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
PATIENCE = 60_000
# Playwright's own way to block requests would switch the browser's cache off.
NO_OTHER_HOST = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
# Counts script runs as history.js marks their end, so that a wait cannot be satisfied by the page from before a click.
# Streamlit's own state does not change for a run that is quicker than the browser.
COUNT_RUNS = """{
  let run
  window.runs = 0
  Object.defineProperty(window, "biovnnRun", { get: () => run, set: value => { run = value; window.runs++ } })
}"""
SETTLED = """before => window.runs > before && document.querySelector("h1")
  && document.querySelector("[data-testid=stApp]").dataset.testScriptState === "notRunning"
  && !document.querySelector("[data-testid=stSkeleton], [data-stale=true], .canvas:not([data-drawn])")
  && [...document.querySelectorAll("[class*=st-key-chart_]")].every(chart => chart.querySelector(".canvas"))
  && [...document.querySelectorAll("[class*=st-key-ask_]")].every(box => box.querySelector("input")?.onkeydown)
  && [...document.querySelectorAll("[class*=st-key-search_]")].every(box => box.querySelector("input")?.value)"""


@contextmanager
def server(cache, command=(sys.executable, "-m", "biovnn_core", "app"), **options):
    """A running dashboard on a free loopback port: its address and its process."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    process = subprocess.Popen(
        [*command, "--server.port", str(port), "--server.headless", "true"],
        env=os.environ | {"BIOVNN_CACHE": str(cache)},
        stdout=subprocess.DEVNULL,
        **options,
    )
    try:
        for _ in range(3000):
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.02)
        yield f"http://127.0.0.1:{port}", process
    finally:
        process.kill()
        process.wait()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", NO_OTHER_HOST])
        yield browser
        browser.close()


class Tab:
    """One user's session. ``faults`` collects script errors and requests that would have left the machine."""

    def __init__(self, browser, address, *, height=1400, guard=True, **options):
        self.address, self.faults = address, []
        self.context = browser.new_context(viewport={"width": 1280, "height": height}, **options)
        self.context.set_default_timeout(PATIENCE)
        self.context.add_init_script(COUNT_RUNS)
        if guard:
            self.context.on("request", self._check)
        self.start()

    def start(self):
        """Begin a new session with an empty history, but with the scripts that the browser has already fetched."""
        for page in self.context.pages:
            page.close()
        self.page = self.context.new_page()
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))

    def _check(self, request):
        if not request.url.startswith((self.address, "file:", "blob:", "data:")):
            self.faults.append(f"outside request: {request.url}")

    def open(self, path=""):
        self.page.goto(f"{self.address}/{path}")
        self.settle(0)

    def settle(self, before):
        self.page.wait_for_function(SETTLED, arg=before)
        # A component gets its new data a moment after the run ends.
        self.page.wait_for_timeout(100)
        self.page.wait_for_function(SETTLED, arg=before)
        if self.page.get_by_test_id("stException").count():
            self.faults.append(f"exception on {self.page.url}")

    @contextmanager
    def acting(self, expect=""):
        """Wait for what the block sets off, and for the address to hold ``expect``."""
        before = self.page.evaluate("window.runs")
        yield
        self.page.wait_for_function("part => decodeURIComponent(location.href).includes(part)", arg=expect)
        self.settle(before)

    @property
    def choices(self):
        return dict(parse_qsl(urlsplit(self.page.url).query))

    @property
    def text(self):
        return self.page.get_by_test_id("stMain").inner_text().replace("\u2060", "")

    def visit(self, title):
        with self.acting():
            self.page.get_by_test_id("stSidebarNav").get_by_text(title, exact=True).click()
            self.page.wait_for_function("title => document.title.startsWith(title)", arg=title)

    def back(self):
        with self.acting():
            self.page.go_back()

    def type_in(self, label, text):
        box = self.page.get_by_role("combobox", name=label, exact=True)
        box.click()
        box.fill(text)
        return box

    def pick(self, label, text, expect=""):
        box = self.type_in(label, text)
        with self.acting(expect):
            box.press("Enter")

    def press(self, name, expect=""):
        with self.acting(expect):
            self.page.get_by_test_id("stMain").locator("button").filter(
                has=self.page.get_by_text(name, exact=True)
            ).first.click()

    def chart(self, key):
        return self.page.locator(f".st-key-chart_{key}")

    def point(self, key, selector=".point", index=0):
        """Move the mouse onto a mark. Plotly listens on a layer above its marks, and needs a hover before a click."""
        mark = self.chart(key).locator(f".cartesianlayer {selector}").nth(index)
        mark.scroll_into_view_if_needed()
        box = mark.bounding_box()
        self.page.mouse.move(0, 0)
        self.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        self.chart(key).locator(".pointing").wait_for()

    def node(self, key, pathway):
        """Move the mouse onto a node of the graph."""
        canvas = self.chart(key).locator(".canvas")
        self.page.wait_for_function(
            "([canvas, id]) => canvas.network?.body.nodes[id]", arg=[canvas.element_handle(), f"0:{pathway}"]
        )
        canvas.hover(
            position=canvas.evaluate(
                "(canvas, id) => canvas.network.canvasToDOM(canvas.network.getPosition(id))", f"0:{pathway}"
            )
        )

    def click(self, expect=""):
        with self.acting(expect):
            self.page.mouse.down()
            self.page.mouse.up()

    def download(self, button):
        with self.page.expect_download() as download:
            button.click()
        return download.value.suggested_filename, download.value.path()
