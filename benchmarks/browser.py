"""What users wait for in Chromium, which shares the machine with the server."""

import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cohorts import files
from benchmarks.timing import command
from biovnn_core.common.paths import cache_dir
from biovnn_core.io.csv_export import to_csv
from biovnn_core.reference.hierarchy import ROOT
from biovnn_core.storage import store
from tests.driver import Tab, chromium, server

GENES, SESSIONS, TUMOURS = 12, 10, 1000
VISITED = ("Home", "Hierarchy", "Reactions", "Cell line", "Compare groups", "My samples", "Models", "Gene")
# The page's own clock: from the key or click until the run has ended and every chart in view is drawn.
STOPWATCH = """
for (const event of ["keydown", "mouseup"]) addEventListener(event, () => (window.began = performance.now()), true)
new MutationObserver(changes => {
  if (changes.some(({ target }) => target.getBoundingClientRect().top < innerHeight)) window.ended = performance.now()
}).observe(document, { subtree: true, attributeFilter: ["data-drawn", "data-test-script-state"] })
"""


def measure(data: Path, device: str) -> dict[str, float]:
    """Seconds on the main cohort with the default targets, and to the demo from an empty store."""
    command("train", "main", device=device, **files(data))
    with chromium() as browser, tempfile.TemporaryDirectory() as empty:
        started = time.perf_counter()
        with server(empty) as (address, _):
            Tab(browser, address, guard=False).open()
            demo = time.perf_counter() - started
    return {"launch to demo, empty store": demo, **session("main")}


def upload(data: Path, device: str) -> dict[str, float]:
    """From choosing a file of 1,000 tumours, which are TCGA's with noise, to their overview on a genome-wide model."""
    command("train", "wide", device=device, **files(data, "wide"))
    real = pd.read_csv(data / "tumours" / "tcga_pancancer.csv.gz", index_col=0)
    table = real.sample(TUMOURS, replace=True, random_state=0).set_axis([f"T{number}" for number in range(TUMOURS)])
    table *= np.random.default_rng(0).lognormal(0, 0.05, table.shape)
    (path := cache_dir() / "tumours.csv").write_bytes(to_csv(table.round(3).rename_axis("sample")))
    with chromium() as browser, server(cache_dir()) as (address, _):
        (tab := Tab(browser, address, guard=False)).open("samples")
        started = time.perf_counter()
        tab.page.locator("input[type=file]").first.set_input_files(path)
        tab.chart("heat_map").locator(".canvas[data-drawn]").wait_for()
        tab.settle(0)
        return {"megabytes": path.stat().st_size / 1e6, "seconds": time.perf_counter() - started}


def session(name: str) -> dict[str, float]:
    """Launch, browse genes that were not seen before, then open ten sessions at once."""
    model = store.load(name)
    top = sorted(model.hierarchy.children[ROOT], key=model.hierarchy.names.get)
    lines = model.lines.sample(GENES // 2, random_state=1).index
    genes = list(model.targets.query("scored").sample(2 * GENES + SESSIONS, random_state=1).index)
    results, times = {}, defaultdict(list)
    with chromium() as browser:
        tab = Tab(browser, "", height=900, guard=False)
        tab.context.add_init_script(STOPWATCH)
        started = time.perf_counter()
        with server(cache_dir()) as (tab.address, process):
            tab.page.goto(f"{tab.address}/targets?model={name}", wait_until="commit")
            tab.page.locator("h1").wait_for()
            results["launch to first content"] = time.perf_counter() - started
            tab.page.wait_for_function("document.querySelector('.canvas[data-drawn]')")
            results["launch to first chart"] = time.perf_counter() - started
            tab.settle(0)

            @contextmanager
            def timed(kind: str) -> Iterator[None]:
                yield
                time.sleep(0.3)  # Any late drawing still counts.
                times[kind].append(tab.page.evaluate("window.ended - window.began") / 1000)

            # A page's first visit also fetches its scripts, and is timed on its own.
            for title in VISITED:
                with timed("first visit to a page"):
                    tab.visit(title)
            for gene in genes[:GENES]:
                with timed("new gene"):
                    tab.pick("Gene", gene, f"gene={gene}")
            tab.press("Pathways")
            for gene in genes[GENES : 2 * GENES]:
                with timed("new gene"):
                    tab.pick("Gene", gene, f"gene={gene}")
                tab.point("ranking", index=2)
                with timed("other interaction"):
                    tab.click()
                for view in ("Heat map", "Biomarkers", "Predictions", "Pathways"):
                    with timed("other interaction"):
                        tab.press(view)
            for view, switch in (("Biomarkers", "Test each feature alone"), ("Pathways", "Compare all pathways")):
                tab.press(view)
                with timed(switch), tab.acting():
                    tab.page.get_by_text(switch).click()
            tab.visit("Hierarchy")
            tab.pick("Gene", genes[0], f"gene={genes[0]}")
            with timed("colour by separation"):
                tab.press("Separation")
            tab.press("Evidence")
            tab.pick("Find a pathway", top[0], f"pathway={top[0]}")
            for pathway in top[2::-1]:
                tab.press("Top level")
                tab.node("graph_1", pathway)
                with timed("other interaction"):
                    tab.click()
                tab.press("The gene's pathways")
            with timed("whole hierarchy"):
                tab.press("Full list")
            tab.visit("Cell line")
            for line in lines:
                with timed("other interaction"):
                    tab.pick("Cell line", line, f"line={line}")
            with timed("export"):
                tab.download(tab.chart("why").get_by_text("PDF"))
            for kind, values in times.items():
                results |= {f"{kind}, median": np.median(values), f"{kind}, 95th percentile": np.quantile(values, 0.95)}

            tabs = [Tab(browser, tab.address, height=900, guard=False) for _ in range(SESSIONS)]
            started = time.perf_counter()
            for other, gene in zip(tabs, genes[-SESSIONS:], strict=True):
                other.page.goto(f"{tab.address}/gene?model={name}&gene={gene}&view=pathways", wait_until="commit")
            for other in tabs:
                other.settle(0)
            results["ten sessions at once"] = time.perf_counter() - started
            results["errors"] = sum(
                len(each.faults) + (not each.page.locator(".canvas").count()) for each in [tab, *tabs]
            )
            status = Path(f"/proc/{process.pid}/status").read_text()
            results["server's peak gigabytes"] = int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e9
    return results
