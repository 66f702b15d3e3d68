"""Whether the model leans on a gene's reaction partners."""

from functools import partial
from typing import cast

import streamlit as st

from biovnn_core import views
from biovnn_core.explain.reactions import Measure, default_target, partner_test

from ui import address, models, parts, pickers
from ui.messages import explained

model = models.current()
with st.columns([1, 3])[0]:
    gene = pickers.gene(model, default=None if address.get("gene") else default_target(model))
pickers.verdict(model, gene)
measure: Measure = "attribution"
if "link weights" in model.architecture.explains:
    choices = {"attribution": "Contribution to this gene", "weight": "Summed weight, as in the paper"}
    measure = cast(Measure, address.view("Importance", "measure", choices))
tests = views.reactions.tests(model, gene, measure)

with explained():
    parts.show(model, overall := views.reactions.overall(model, gene, measure), "overall", parts.FEATURE)
    parts.rows(model, overall, "genes", parts.FEATURE)
parts.show(model, views.reactions.candidates(model, gene, measure), "candidates", parts.FEATURE)
if len(tests.table):
    with explained():
        test = partial(partner_test, model, gene, measure=measure)
        pathway = pickers.pathway(model, list(tests.table.index), check=test)
        parts.show(model, views.reactions.partners(model, gene, pathway, measure), "partners", parts.FEATURE)
    parts.show(model, tests, "tests", parts.PATHWAY)
