"""Views of a target's reaction partners."""

from dataclasses import replace

from biovnn_core.explain.reactions import Measure, candidate_partners, partner_test, partner_tests, pathway_importance
from biovnn_core.figures.chart import Chart, Table
from biovnn_core.figures.reactions import candidate_chart, partner_chart
from biovnn_core.model.model import Model


def partners(model: Model, gene: str, pathway: str | None = None, measure: Measure = "attribution") -> Chart:
    """Partners against the other genes of a pathway, by default the one where they stand out most."""
    test = partner_test(model, gene, pathway, measure=measure)
    return partner_chart(pathway_importance(model, gene, test["pathway_id"], measure=measure), gene, test, measure)


def tests(model: Model, gene: str, measure: Measure = "attribution") -> Table:
    """The test in every pathway that allows one."""
    rows = partner_tests(model, gene, measure=measure).set_index("pathway_id")
    return Table(f"{gene}: all testable pathways", "", rows, ["name", "partners", "others", "paper_p", "q"])


def candidates(model: Model, gene: str, measure: Measure = "attribution") -> Chart:
    """The genes that matter most among those with a shared pathway and no shared reaction."""
    chart = candidate_chart(candidate_partners(model, gene, measure=measure), gene, measure)
    return chart if len(chart.table) else replace(chart, caption=f"{gene} has no candidate new partners.")
