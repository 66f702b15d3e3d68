"""Every kind of figure in every format, drawn by a real browser."""

import io
import os
from functools import cache
from itertools import combinations
from xml.etree import ElementTree

import pandas as pd
import pytest
from PIL import Image
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs
from pypdf import PdfReader
from typer.testing import CliRunner

import biovnn_core as biovnn
from biovnn_core import views
from biovnn_core.cli import app
from biovnn_core.datasets.demo import simulate
from biovnn_core.explain.lines import lineages
from biovnn_core.figures import performance
from biovnn_core.figures.contributions import dependency_ranking
from biovnn_core.figures.export import figure_file
from biovnn_core.figures.printing import Look, Screen, printed, table_in_view
from tests.conftest import small_reference
from tests.driver import CHROMIUM, chromium

needs_browser = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="needs Chromium")
GENE = "ITGAV"
KINDS = {
    "targets": lambda model: views.genes.targets(model, [], selective=False, predictable=False, druggable=False),
    "by_group": lambda model: views.genes.by_group(model, GENE),
    "against_measured": lambda model: views.genes.against_measured(model, GENE),
    "untested": lambda model: views.genes.untested(model, GENE),
    "biomarkers": lambda model: views.genes.biomarkers(model, GENE),
    "expression": lambda model: views.genes.expression(model, GENE),
    "drivers": lambda model: views.drivers.summary(model, GENE),
    "states": lambda model: views.pathways.states(model, GENE, None, lineages(model)),
    "pathways": lambda model: views.pathways.ranking(model, GENE),
    "partners": lambda model: views.reactions.overall(model, GENE),
    "own": lambda model: views.pathways.own_against_others(model, GENE),
    "heat_map": lambda model: views.pathways.heat_map(model, GENE),
    "list": lambda model: views.hierarchy.outline(model, GENE),
    "graph": lambda model: views.hierarchy.graph(model, GENE, "state"),
    "measured": lambda model: views.screen.measured(model, GENE),
    "codependent": lambda model: views.screen.codependent(model, GENE),
    "candidates": lambda model: views.reactions.candidates(model, GENE),
    "ranking": lambda model: views.samples.ranking(model, model.profile(model.lines.index[0])),
    "why": lambda model: views.samples.why(model, model.profile(model.lines.index[0]), GENE),
    "what_if": lambda model: views.bench.what_if(model, model.profile(model.lines.index[0]), {"lost": [GENE]}),
    "groups": lambda model: views.groups.comparison(model, "lineage=Skin", None, model.lines)[0],
    "cohort_heat_map": lambda model: views.cohorts.heat_map(samples(model)),
    "cohort_map": lambda model: views.cohorts.sample_map(samples(model), "lineage"),
    "cohort_by_group": lambda model: views.cohorts.by_group(samples(model), GENE, "lineage"),
    "cohort_groups": lambda model: views.cohorts.comparison(samples(model), "lineage=Skin")[0],
    "cohort_sample": lambda model: views.cohorts.outstanding(samples(model), "Tumour 1")[0],
    "curve": lambda model: performance.curve_chart(model.evaluation.curves, "roc"),
}
DRAW = """async figure => {
  const plot = document.querySelector("div")
  await Plotly.newPlot(plot, JSON.parse(figure))
  const frame = plot.querySelector("svg").getBoundingClientRect()
  const texts = [...plot.querySelectorAll("text")].filter(text => text.textContent.trim()).map(text => {
    const box = text.getBoundingClientRect()
    return [text.textContent, box.left - frame.x, box.top - frame.y, box.right - frame.x, box.bottom - frame.y]
  })
  return [texts, await Plotly.toImage(plot, { format: "svg", width: null, height: null, imageDataOnly: true })]
}"""


@cache
def samples(model):
    """Some of a model's own lines, as a user's cohort."""
    names = [f"Tumour {number}" for number in range(100)]
    lines = simulate(lines=260, genes=700, targets=24, reference=small_reference()).cohort
    metadata = lines.lines[["lineage"]].head(100).set_axis(names)
    return biovnn.predict_cohort(model, lines.expression.head(100).set_axis(names), metadata=metadata)


@pytest.fixture(scope="module")
def page():
    with chromium() as browser:
        page = browser.new_page()
        page.set_content("<div></div>")
        page.add_script_tag(content=get_plotlyjs())
        yield page


@needs_browser
@pytest.mark.parametrize("kind", KINDS)
def test_nothing_is_cut_or_overprinted_in_one_column(page, additive, kind):
    chart, look = KINDS[kind](additive), Look("one-column")
    spec = printed(chart, additive.provenance, look)
    texts, svg = page.evaluate(DRAW, to_json_plotly(spec))
    width, height = spec["layout"]["width"], spec["layout"]["height"]
    assert [text for text, *_ in texts if "…" in text or text.startswith("›") or "▸" in text] == []
    assert [
        text for text, left, top, right, bottom in texts if min(left, top, width - right, height - bottom) < -1
    ] == []
    assert [
        (one[0], other[0])
        for one, other in combinations(texts, 2)
        if min(one[3], other[3]) - max(one[1], other[1]) > 2 and min(one[4], other[4]) - max(one[2], other[2]) > 3
    ] == []

    pdf = PdfReader(io.BytesIO(figure_file(chart, additive.provenance, "pdf", look, svg=svg)))
    assert float(pdf.pages[0].mediabox.width) == pytest.approx(89 / 25.4 * 72, abs=1)
    assert "Simulated" in pdf.pages[0].extract_text()
    assert all("Serif" not in str(font["/BaseFont"]) for font in fonts(pdf.pages[0]))
    assert (
        ElementTree.fromstring(figure_file(chart, additive.provenance, "svg", look, svg=svg)).get("width")[:2] == "89"
    )


def fonts(holder):
    resources = holder.get("/Resources", {})
    yield from (font.get_object() for font in resources.get("/Font", {}).values())
    for part in resources.get("/XObject", {}).values():
        yield from fonts(part.get_object())


@needs_browser
def test_what_is_left_off_stays_in_the_metadata_and_simulated_stays_in_view(page, additive):
    chart, look = KINDS["own"](additive), Look("one-column", title=False, source=False)
    texts, svg = page.evaluate(DRAW, to_json_plotly(printed(chart, additive.provenance, look)))
    drawn = " ".join(text for text, *_ in texts)
    assert "Simulated data" in drawn
    assert chart.title not in drawn
    assert additive.manifest.id[:8] not in drawn
    files = {kind: figure_file(chart, additive.provenance, kind, look, svg=svg) for kind in ("svg", "png", "pdf")}
    picture, about = Image.open(io.BytesIO(files["png"])), PdfReader(io.BytesIO(files["pdf"])).metadata
    assert picture.width == pytest.approx(89 / 25.4 * 600, abs=5)
    assert (picture.text["Title"], picture.text["Source"]) == (chart.title, additive.provenance)
    assert (about.title, about.creator) == (chart.title, additive.provenance)
    assert [part.text for part in ElementTree.fromstring(files["svg"])[:3]] == [
        chart.title,
        chart.caption,
        additive.provenance,
    ]


@needs_browser
def test_python_writes_the_format_that_the_name_says(additive, tmp_path):
    chart = KINDS["own"](additive)
    biovnn.save_figure(additive, chart, tmp_path / "own.PDF")
    assert float(PdfReader(tmp_path / "own.PDF").pages[0].mediabox.width) == pytest.approx(183 / 25.4 * 72, abs=1)
    with pytest.raises(biovnn.InputError, match=r"\.svg, \.png, \.pdf or \.html"):
        biovnn.save_figure(additive, chart, tmp_path / "own.tiff")
    with pytest.raises(biovnn.InputError, match="one-column"):
        biovnn.save_figure(additive, chart, tmp_path / "own.html", width="wide")


def test_without_a_browser_the_message_says_what_to_install(additive, tmp_path, monkeypatch):
    monkeypatch.setattr("choreographer.browsers.Chromium.find_browser", lambda **_: None)
    with pytest.raises(biovnn.InputError, match="needs Chrome or Chromium"):
        biovnn.save_figure(additive, KINDS["own"](additive), tmp_path / "own.png")
    assert not (tmp_path / "own.png").exists()


def test_an_export_follows_the_screen(additive):
    chart = KINDS["against_measured"](additive)
    hidden = next(trace["name"] for trace in chart.spec["data"] if trace.get("name", "").startswith("Nondependent"))
    screen = Screen([hidden], {"xaxis": [0.5, 1]})
    spec, table = printed(chart, "", Look(), screen), table_in_view(chart, screen)
    assert [trace["name"] for trace in spec["data"] if trace.get("visible") is False] == [hidden]
    assert spec["layout"]["xaxis"]["range"] == [0.5, 1]
    assert table["in_view"].any()
    assert table["in_view"].equals(pd.Series(table["dependent"].astype(bool) & (table["predicted"] >= 0.5)))
    assert "in_view" not in table_in_view(chart, Screen())


def test_the_graph_has_every_pathway_and_marks_the_genes_own_and_its_drivers(additive):
    table, hierarchy = views.hierarchy.graph(additive, GENE).table, additive.hierarchy
    assert set(table.index) == set(hierarchy.ids[:-1])
    assert not table.duplicated(["x", "y"]).any()
    assert set(table.index[table[f"Holds {GENE}"]]) == set(hierarchy.pathways_of(GENE)[:-1])
    driver = biovnn.drivers(additive, GENE).iloc[0]
    marked = table.index[table["Driver pathway" if driver["kind"] == "pathway" else f"Driver: {driver['name']}"]]
    assert driver["id"] in {*marked, *hierarchy.genes[marked[0]]}


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("own", "Mann-Whitney p ="),
        ("partners", "Mann-Whitney p ="),
        ("targets", "Druggable"),
        ("states", "Dependent: 50%, 80% contours"),
        ("heat_map", "Lineage"),
        ("drivers", "Nondependent"),
        ("list", "% likely dependent"),
    ],
)
def test_a_figure_can_be_read_without_its_caption(additive, kind, words):
    spec = printed(KINDS[kind](additive), "", Look(title=False))
    layout = spec["layout"]
    keys = [trace.get("name", "") for trace in spec["data"] if trace.get("showlegend", True)]
    notes = [note["text"] for note in layout.get("annotations", [])]
    assert words in " ".join([*keys, *notes, *layout["yaxis"].get("ticktext", [])])


def test_a_table_has_what_its_figure_shows(additive):
    batches = pd.Series("A", additive.lines.index, name="batch")
    assert {"lineage", "batch"} <= set(views.pathways.states(additive, GENE, None, batches).table)
    assert "batch" in views.genes.expression(additive, GENE, None, batches).table
    chart = views.pathways.heat_map(additive, GENE)
    cells, names = chart.spec["data"][0], additive.hierarchy.names
    columns = [f"{names[pathway]} ({pathway})" for pathway in cells["meta"]]
    assert pytest.approx(cells["z"], abs=0.006) == chart.table[columns].to_numpy().T
    assert chart.table["lineage"].equals(additive.lines["lineage"][chart.table.index])


def test_error_bars_stop_at_the_ends_of_a_probability():
    table = pd.DataFrame({"predicted": [0.98, 0.02], "typical": 0.5, "auroc": 0.9, "spread": 0.1}, ["A", "B"])
    [bars] = [trace.error_x for trace in dependency_ranking(table, "a line").figure.data if trace.error_x.width]
    assert list(bars.array) == pytest.approx([0.02, 0.1])
    assert list(bars.arrayminus) == pytest.approx([0.1, 0.02])


@needs_browser
def test_the_command_writes_the_format_and_width_that_it_is_asked_for(stocked, tmp_path):
    line = "states additive --gene ITGAV --width one-column --no-source-line --figure"
    result = CliRunner().invoke(app, [*line.split(), str(tmp_path / "f.png")])
    assert result.exit_code == 0, result.exception
    picture = Image.open(tmp_path / "f.png")
    assert picture.format == "PNG"
    assert picture.width == pytest.approx(89 / 25.4 * 600, abs=5)
