"""One press of Back returns to the previous view, and a link gives the same view, on every page."""

import pytest

from biovnn_core import views
from biovnn_core.common.paths import APP

FIND = "Find a gene, drug, cell line or pathway"


def view(tab):
    tab.page.add_style_tag(content=".hoverlayer { display: none }")
    return tab.page.url, tab.text


def switch(label):
    def act(tab):
        with tab.acting():
            tab.page.get_by_test_id("stCheckbox").get_by_text(label, exact=True).click()

    return act


def click(chart, index=0):
    def act(tab):
        tab.point(chart, index=index)
        tab.click()

    return act


def paste(tab):
    tab.page.get_by_role("textbox").fill("\n".join(f"SIM-{number:05d}" for number in range(1, 21)))
    with tab.acting("lines="):
        tab.page.get_by_role("textbox").press("Control+Enter")


# Where each page is entered, and one thing that is done there.
STEPS = {
    "home": ("?", lambda tab: tab.pick(FIND, "her2", "gene=ERBB2")),
    "targets": ("targets?", switch("Predictable")),
    "gene": ("gene?view=pathways&", click("states")),
    "hierarchy": ("hierarchy?", lambda tab: tab.pick("Find a pathway", "Cell Cycle", "pathway=R-HSA-1640170")),
    "reactions": ("reactions?", lambda tab: tab.pick("Gene", "CDK4", "gene=CDK4")),
    "cell_line": ("cell_line?", click("why")),
    "groups": ("groups?from=list&", paste),
    "samples": ("samples?", click("why")),
    "models": ("models?", lambda tab: tab.press("Provenance")),
    "training": ("training?", lambda tab: tab.press("Simulated data")),
}


def test_no_page_is_left_out():
    assert set(STEPS) == {path.stem for path in (APP.parents[1] / "pages").glob("*.py")}


@pytest.mark.parametrize("page", STEPS)
def test_back_undoes_one_step_and_a_link_repeats_it(tab, page):
    path, act = STEPS[page]
    tab.open(f"{path}model=additive")
    first, entries = view(tab), tab.page.evaluate("history.length")
    assert entries == 2  # The empty tab and this view, so Back can leave.
    act(tab)
    second = view(tab)
    assert second[1] != first[1]
    assert tab.page.evaluate("history.length") == entries + 1
    tab.back()
    assert view(tab) == first
    tab.open(second[0].removeprefix(f"{tab.address}/"))
    # A link to the user's own samples holds nothing about them, so it opens on the example.
    assert view(tab)[1] == (first if page == "samples" else second)[1]


def test_the_menu_returns_to_each_page_as_it_was_left(tab):
    tab.open("groups?model=additive&from=list")
    paste(tab)
    groups = view(tab)
    tab.visit("My samples")
    tab.type_in("Sample", "Example 2")
    with tab.acting():
        tab.page.get_by_role("option").first.click()
    assert "in Example 2" in tab.text
    samples = view(tab)
    tab.visit("Compare groups")
    assert view(tab)[1] == groups[1]
    tab.visit("My samples")
    assert view(tab) == samples
    tab.back()
    assert view(tab)[1] == groups[1]


def test_a_new_line_is_explained_by_its_own_best_gene(tab, additive):
    lines = additive.lines.index
    tab.open(f"cell_line?model=additive&line={lines[0]}&gene={additive.targets['auroc'].idxmin()}")
    tab.pick("Cell line", lines[1], f"line={lines[1]}")
    assert (
        tab.choices["gene"]
        == views.samples.ranking(additive, additive.profile(lines[1]), druggable=False).table.index[0]
    )


def test_the_first_page_leads_into_a_view_and_finds_each_kind_of_name(tab, additive):
    tab.open("?model=additive")
    with tab.acting("view=pathways"):
        tab.page.locator(".st-key-way_gene_pathways").click()
    line = additive.lines.index[5]
    for typed, address, shown in [
        (additive.lines.at[line, "name"].lower(), f"line={line}", "most unusual dependencies"),
        ("cell cycle", "/hierarchy?", "states of Cell Cycle"),
        ("simulated drug a", "/targets?", "ITGAV"),
    ]:
        tab.back()
        tab.pick(FIND, typed, address)
        assert shown in tab.text
