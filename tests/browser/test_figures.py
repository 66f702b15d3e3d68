"""The whole graph, and exports that follow the screen."""

from xml.etree import ElementTree

import pandas as pd
import pytest


def test_a_click_on_the_zoomed_graph_opens_states_and_the_export_follows(tab, additive):
    tab.open("hierarchy?model=additive&gene=ITGAV")
    chart, hierarchy = tab.chart("whole_1"), additive.hierarchy
    canvas, before = chart.locator(".canvas"), tab.choices["pathway"]
    whole = canvas.evaluate("canvas => canvas.layout.xaxis.range")
    tab.point("whole_1")
    tab.page.mouse.wheel(0, -400)
    zoomed = "([canvas, whole]) => `${canvas.layout.xaxis.range}` !== `${whole}` && !canvas._fullLayout._replotting"
    tab.page.wait_for_function(zoomed, arg=[canvas.element_handle(), whole])
    view = canvas.evaluate("canvas => canvas.layout.xaxis.range")
    tab.point("whole_1")
    tab.click()
    assert tab.choices["pathway"] != before
    assert f"ITGAV: states of {hierarchy.names[tab.choices['pathway']]}" in tab.text
    assert canvas.evaluate("canvas => canvas.layout.xaxis.range") == pytest.approx(view, abs=1e-3)

    chart.locator(".legend .traces", has_text="Holds ITGAV").click()
    tab.page.wait_for_function(
        "canvas => canvas.data.some(trace => trace.visible === 'legendonly')", arg=canvas.element_handle()
    )
    chart.get_by_text("Options").click()
    chart.get_by_label("Source line").uncheck()
    chart.get_by_label("Width of exports").select_option("one-column")
    svg = ElementTree.parse(tab.download(chart.get_by_role("button", name="SVG"))[1]).getroot()
    drawn = " ".join(words for text in svg.findall(".//{*}text") for words in text.itertext())
    assert svg.get("width").startswith("89")
    assert "Simulated data" in drawn
    assert "Holds ITGAV" not in drawn
    assert additive.manifest.id[:8] not in drawn
    table = pd.read_csv(tab.download(chart.get_by_role("button", name="CSV"))[1])
    assert table.loc[table["in_view"], "x"].between(*view).all()


def test_a_chart_keeps_its_margins_when_it_is_drawn_again(tab):
    def frame():
        return tab.chart("measured").locator(".canvas").evaluate("canvas => canvas._fullLayout._size")

    tab.open("gene?model=additive&gene=ITGAV&view=predictions")
    first = frame()
    tab.press("Pathways")
    tab.press("Predictions")
    assert frame() == pytest.approx(first, abs=1)
    tab.page.set_viewport_size({"width": 1500, "height": 1400})
    wider = "([canvas, before]) => canvas._fullLayout._size.w > before"
    tab.page.wait_for_function(wider, arg=[tab.chart("measured").locator(".canvas").element_handle(), first["w"]])


def test_the_open_levels_of_the_list_survive_a_reload(tab):
    def rows():
        return tab.chart("graph_1").locator(".canvas").evaluate("canvas => canvas.network.body.data.nodes.length")

    tab.open("hierarchy?model=additive&gene=ITGAV&show=top")
    closed = rows()
    tab.node("graph_1", "R-HSA-1640170")
    tab.click("pathway=R-HSA-1640170")
    opened = rows()
    tab.open(tab.page.url.removeprefix(f"{tab.address}/"))
    assert rows() == opened > closed
