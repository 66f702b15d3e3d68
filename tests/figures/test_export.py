import csv
import io
from dataclasses import replace

import pandas as pd
import pytest

from biovnn_core.explain.contributions import explain_prediction
from biovnn_core.figures.contributions import waterfall
from biovnn_core.figures.hierarchy import hierarchy_chart
from biovnn_core.io.csv_export import to_csv
from biovnn_core.reference.hierarchy import ROOT, Hierarchy
from biovnn_core.views.reports import gene_report, sample_report

NAMES = ["001", "NA", "=A1", "+x", "@x", "<b>x</b>", "Müller", 'a,"b"']


def test_names_stay_text_in_a_spreadsheet_and_numbers_stay_numbers():
    table = pd.DataFrame({"=gene": -1.5, "note": NAMES}, pd.Index(NAMES, name="sample"))
    header, *rows = csv.reader(io.StringIO(to_csv(table).decode()))
    assert header == ["sample", "'=gene", "note"]
    assert [row[0] for row in rows] == [row[2] for row in rows] == ["001", "NA", "'=A1", "'+x", "'@x", *NAMES[5:]]
    assert {row[1] for row in rows} == {"-1.5"}


def test_reports_hold_every_figure_and_name_their_source(model):
    page = gene_report(model, "itgav").decode().split("</script>\n", 1)[1]
    assert page.count("Plotly.newPlot(") >= 10
    assert page.count("Simulated data") > page.count("Plotly.newPlot(")
    assert model.manifest.id[:8] in page


def test_a_report_survives_a_gene_with_nothing_to_test(additive):
    outcome = replace(additive.measured, values=additive.measured.values.assign(ITGAV=0.0))
    page = gene_report(
        replace(additive, dataset=replace(additive.dataset, screen=outcome), reactions=additive.reactions.head(0)),
        "ITGAV",
    ).decode()
    assert "nothing can be tested" in page
    assert "has no reactions" in page


def test_a_samples_name_is_never_markup(additive, cohort):
    name = "</script><img src=x>"
    page = sample_report(additive, name, additive.read_samples(cohort.expression.tail(1).set_axis([name]))).decode()
    assert "<img src=x" not in page
    assert "&lt;img src=x&gt;" in page


def test_the_waterfall_ends_at_the_prediction(model):
    explanation = explain_prediction(model, "ITGAV", model.profile(model.lines.index[0]))
    bars = waterfall(explanation, "ITGAV", "a line").figure.data[0]
    assert bars.base[0] == pytest.approx(explanation.baseline)
    assert bars.base[-1] + bars.x[-1] == pytest.approx(explanation.log_odds)


def test_a_pathway_with_two_parents_is_drawn_once():
    hierarchy = Hierarchy.build(dict.fromkeys("abcd", ()), [("a", "c"), ("b", "c"), ("c", "d")])
    chart = hierarchy_chart(
        hierarchy, {ROOT, "a", "b", "c"}, pd.DataFrame({"x": 1.0}, hierarchy.ids), title="", unit=""
    )
    assert list(chart.table.index) == [ROOT, "a", "c", "b"]
    assert [(edge["from"], edge["to"]) for edge in chart.network.edges if edge["dashes"]] == [("0:b", "0:c")]
    assert any(node.get("label", "").endswith("▸ 1") for node in chart.network.nodes)
