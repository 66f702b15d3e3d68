"""The dashboard in real Chromium. Any script error or outside request fails a test."""

import re
import shutil
import socket
import struct
from xml.etree import ElementTree

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.driver import Tab, server

PAGES = [
    "Gene",
    "Hierarchy",
    "Reactions",
    "Cell line",
    "Compare groups",
    "My samples",
    "Models",
    "Data and training",
    "Targets",
]


def test_the_first_start_builds_a_demo_and_offers_real_data(browser, cache):
    with server(cache) as (address, _):
        tab = Tab(browser, address)
        tab.page.goto(address)
        expect(tab.page.get_by_text("Building a demo on simulated data").first).to_be_visible()
        tab.settle(0)
        assert "Simulated data" in tab.text
        assert all(word in tab.text for word in ("BioVNN Explorer", "cancer", "expression"))
        tab.page.get_by_text("Get real data from DepMap").click()
        expect(tab.page.get_by_text("CC BY 4.0").first).to_be_visible()
        assert tab.faults == []


def test_the_server_listens_on_loopback_alone(served):
    port = int(served[0].rsplit(":", 1)[1])
    # Linux routes all of 127.0.0.0/8 to this machine, so a server on every interface would answer here.
    with pytest.raises(OSError):
        socket.create_connection(("127.0.0.2", port), timeout=2)


def test_every_page_opens_and_the_gene_follows(tab):
    tab.open("gene?model=additive")
    tab.pick("Gene", "her2", "gene=ERBB2")
    for title in PAGES[1:] + PAGES[:1]:
        tab.visit(title)
        assert "Simulated data" in tab.text
        assert tab.page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")
        assert title == "Data and training" or tab.page.locator(".canvas[data-drawn]").count()
    assert "ERBB2 is predictable" in tab.text


def test_enter_opens_what_was_typed_and_a_near_match_is_only_offered(tab, additive):
    line = additive.lines["name"].iloc[0]
    for path, label, typed, offered in [
        ("gene?", "Gene", "ITGA", "ITGAV"),
        ("gene?gene=ITGAV&view=pathways&", "Pathway", "ECM proteo", "ECM proteoglycans"),
        ("cell_line?", "Cell line", line[:-1], line),
        ("samples?", "Sample", "Example", "Example 2"),
    ]:
        tab.open(f"{path}model=additive")
        tab.type_in(label, typed).press("Enter")
        expect(tab.page.get_by_text(repr(typed))).to_be_visible()
        expect(tab.page.locator(".canvas")).to_have_count(0)
        tab.type_in(label, typed)
        tab.page.get_by_role("option").filter(has_text=offered).first.click()
        expect(tab.page.locator(".canvas[data-drawn]").first).to_be_visible()


def test_a_name_that_was_refused_does_not_block_other_pages(tab):
    tab.open("gene?model=additive&gene=nonesuch")
    tab.visit("Cell line")
    assert "most unusual dependencies" in tab.text


def test_a_lines_report_follows_the_gene_and_the_filter(tab, additive):
    gene = additive.targets.query("common_essential").index[0]
    tab.open(f"cell_line?model=additive&gene={gene}&druggable=yes")
    page = tab.download(tab.page.get_by_role("button", name="Report"))[1].read_text(encoding="utf-8")
    assert f"{gene} in " in page
    assert page.split("<h2>Targets")[1].split("</table>")[0].count("<tr>") == len(additive.druggable)


def test_clicks_lead_from_a_target_to_a_line_to_a_pathway_to_a_gene(tab, additive):
    tab.open("targets?model=additive&search=ITGAV")
    tab.point("targets")
    tab.click("/gene?")
    assert tab.choices["gene"] == "ITGAV"
    tab.point("driver_0")
    tab.click("/cell_line?")
    assert f"ITGAV in {additive.lines.at[tab.choices['line'], 'name']}" in tab.text
    tab.point("why")
    tab.click("within=driver:")
    tab.press("Up one level")
    tab.point("why", index=tab.chart("why").locator(".barlayer .point").count() - 1)
    tab.click("within=cell_state")
    while "/gene?" not in tab.page.url:
        tab.point("why")
        tab.click()
    assert f"{tab.choices['feature']} expression against ITGAV" in tab.text


def test_a_click_on_a_row_opens_it_and_a_quick_one_on_the_header_does_not(tab):
    tab.open("targets?model=additive&search=CDK4")
    tab.page.get_by_test_id("stDataFrame").click(position={"x": 40, "y": 15})
    tab.page.wait_for_timeout(1000)
    tab.settle(0)
    assert "/targets?" in tab.page.url
    with tab.acting("gene=CDK4"):
        tab.page.get_by_test_id("stDataFrame").click(position={"x": 40, "y": 50}, delay=100)
    assert "CDK4 is predictable" in tab.text


def test_a_graph_node_opens_and_closes(tab, additive):
    def nodes():
        return tab.chart("graph_1").locator(".canvas").evaluate("canvas => canvas.network.body.data.nodes.length")

    tab.open("hierarchy?model=additive&gene=ITGAV&show=top")
    closed = nodes()
    tab.node("graph_1", "R-HSA-1640170")
    tab.click("pathway=R-HSA-1640170")
    assert "ITGAV: states of Cell Cycle" in tab.text
    assert tab.page.get_by_role("link", name="at Reactome").get_attribute("href").endswith("/R-HSA-1640170")
    opened = nodes()
    tab.node("graph_1", "R-HSA-1640170")
    tab.click()
    assert nodes() == opened - 2 * len(additive.hierarchy.children["R-HSA-1640170"]) <= closed


@pytest.mark.parametrize(
    ("path", "key", "title"),
    [("gene?view=pathways", "states", "ITGAV: states of"), ("hierarchy?show=own", "graph_1", "ITGAV on the hierarchy")],
)
def test_each_format_downloads_and_leaves_the_page_alone(tab, additive, tmp_path, path, key, title):
    tab.open(f"{path}&model=additive&gene=ITGAV")
    before, files = (tab.page.url, tab.text), {}
    for kind in ("svg", "png", "pdf", "html", "csv"):
        name, files[kind] = tab.download(tab.chart(key).get_by_role("button", name=kind.upper()))
        assert name.startswith("simulated_ITGAV")
        assert name.endswith(kind)
    assert (tab.page.url, tab.text) == before

    drawn = " ".join(ElementTree.parse(files["svg"]).getroot().itertext())
    assert title in drawn
    assert additive.manifest.id[:8] in drawn
    assert "Simulated data" in drawn
    assert struct.unpack(">I", files["png"].read_bytes()[16:20]) == pytest.approx((183 / 25.4 * 600,), abs=5)
    pdf = files["pdf"].read_bytes()
    assert pdf.startswith(b"%PDF")
    assert b"/Font" in pdf
    table = pd.read_csv(files["csv"], index_col=0)
    assert set(table.index) <= {*additive.lines.index, *additive.hierarchy.ids}
    assert table["source"].str.contains("Simulated data").all()
    tab.page.goto(shutil.copyfile(files["html"], tmp_path / "figure.html").as_uri())
    expect(tab.page.locator(".cartesianlayer .point")).to_have_count(len(table))


def test_a_report_opens_offline(tab, tmp_path):
    tab.open("gene?model=additive&gene=ITGAV")
    _, file = tab.download(tab.page.get_by_role("button", name="Report"))
    tab.page.goto(shutil.copyfile(file, tmp_path / "report.html").as_uri())
    expect(tab.page.locator(".js-plotly-plot").nth(9)).to_be_visible()


def test_an_upload_is_predicted_and_stays_private(tab, browser, served, additive, cohort):
    name = "<img src=http://127.0.0.1:9/x> ![x](http://127.0.0.1:9/y) :smile: $a$"
    table = cohort.expression.tail(2).set_axis([name, "=A1"])
    stored = sorted(served[1].rglob("*"))

    def upload(content):
        with tab.acting():
            tab.page.locator("input[type=file]").first.set_input_files(
                {"name": "mine.csv", "mimeType": "text/csv", "buffer": content}
            )

    tab.open("samples?model=additive")
    upload(table.T.to_csv().encode())
    expect(tab.page.get_by_text("mine.csv: 2 samples")).to_be_visible()
    tab.settle(0)
    assert f"{name}: most unusual dependencies" in tab.text
    assert "not for clinical decisions" in tab.text
    _, file = tab.download(tab.page.get_by_role("button", name="All predictions"))
    predicted = pd.read_csv(file, index_col=0)
    assert list(predicted.index) == [name, "'=A1"]
    assert predicted["ITGAV"].tolist() == pytest.approx(additive.predict(table)["ITGAV"].tolist(), abs=1e-5)
    assert set(tab.choices) == {"model", "place"}
    assert re.fullmatch("[0-9a-f]{8}", tab.choices["place"])
    assert sorted(served[1].rglob("*")) == stored

    other = Tab(browser, tab.address)
    other.open("samples?model=additive")
    assert "Example 1" in other.text
    other.context.close()
    tab.visit("Models")
    tab.visit("My samples")
    assert name in tab.text
    upload(b"<html><body>Sign in</body></html>")
    expect(tab.page.get_by_text("was not added")).to_be_visible()
    assert name in tab.text


def test_a_run_outlives_its_tab_and_is_cancelled_and_resumed(tab, browser, served, files):
    first = Tab(browser, tab.address)
    first.open("training?model=additive&data=files")
    for label, value in {
        "Folder with a DepMap release": files,
        "Folder with Reactome and DGIdb": files / "reference",
        "Model name": "mine",
    }.items():
        first.page.get_by_role("textbox", name=label).fill(str(value))
    first.page.get_by_role("spinbutton", name="Folds").fill("20")
    first.type_in("Architecture", "The paper's network").press("Enter")
    first.press("Start training")
    try:
        expect(first.page.get_by_role("button", name="Cancel")).to_be_visible()
        first.context.close()
        tab.open("gene?model=additive")
        tab.visit("Data and training")
        expect(tab.page.get_by_text("Loss by epoch")).to_be_visible()
        tab.page.get_by_role("button", name="Cancel").click()
        tab.page.get_by_role("button", name="Resume").click()
        expect(tab.page.get_by_text("mine: Fold")).to_be_visible()
        tab.page.get_by_role("button", name="Cancel").click()
        tab.page.get_by_role("button", name="Discard").click()
        expect(tab.page.get_by_text("Loss by epoch")).to_be_hidden()
    finally:
        for folder in served[1].glob("runs/mine"):
            (folder / "cancel").touch()
    assert first.faults == []
