"""Views of a target's reaction partners."""

from dataclasses import replace

from biovnn_core.common.errors import InputError
from biovnn_core.explain.reactions import (
    Measure,
    candidate_partners,
    overall_test,
    partner_test,
    partner_tests,
    pathway_importance,
)
from biovnn_core.explain.terms import name_own_genes
from biovnn_core.figures.chart import Chart, Table
from biovnn_core.figures.reactions import candidate_chart, partner_chart
from biovnn_core.model.model import Model


def overall(model: Model, gene: str, measure: Measure = "attribution") -> Chart:
    """Partners against the other genes, over all the pathways that hold the target directly."""
    table = pathway_importance(model, gene, measure=measure)
    if table.empty:
        raise InputError(f"Nothing to test for {gene}: no gene of its pathways is measured.")
    return partner_chart(table, gene, name_own_genes(model, gene), overall_test(model, gene, measure=measure), measure)


def partners(model: Model, gene: str, pathway: str | None = None, measure: Measure = "attribution") -> Chart:
    """Partners against the other genes of a pathway, by default the one where they stand out most."""
    test = partner_test(model, gene, pathway, measure=measure)
    table = pathway_importance(model, gene, test["pathway_id"], measure=measure)
    return partner_chart(table, gene, name_own_genes(model, gene), test, measure)


def tests(model: Model, gene: str, measure: Measure = "attribution") -> Table:
    """The test in every pathway that allows one."""
    rows = partner_tests(model, gene, measure=measure).set_index("pathway_id")
    return Table(f"{gene}: all testable pathways", "", rows, ["name", "partners", "others", "paper_p", "q"])


def candidates(model: Model, gene: str, measure: Measure = "attribution") -> Chart:
    """The genes with evidence, a shared pathway and no shared reaction."""
    chart = candidate_chart(candidate_partners(model, gene, measure=measure), gene, measure)
    none = f"{gene} has no candidate new partners: there is no evidence for any other gene of its pathways."
    return chart if len(chart.table) else replace(chart, caption=none)
