"""One search finds genes, drugs, lines and pathways, by the names that people type."""

import pytest

from biovnn_core.common.errors import InputError
from biovnn_core.views import search


def test_each_kind_is_found_by_its_usual_spellings(additive):
    line = additive.lines.index[3]
    for typed, found in {
        "itgav": ("gene", "ITGAV"),
        "HER2": ("gene", "ERBB2"),
        additive.lines.at[line, "name"].lower(): ("line", line),
        "cell  cycle": ("pathway", "R-HSA-1640170"),
        "r-hsa-1640170": ("pathway", "R-HSA-1640170"),
        "simulated drug-a": ("listed drug", "Simulated drug A"),
    }.items():
        assert search.find(additive, typed) == found


def test_all_that_is_offered_can_be_opened(additive):
    offered = [key for key, *_ in search.entries(additive)[::5]]
    assert [search.find(additive, key).id for key in offered] == offered


@pytest.mark.parametrize(("typed", "reason"), [("Cell cycel", "Did you mean Cell Cycle"), ("alb", "not screened")])
def test_what_is_not_there_gets_a_reason(additive, typed, reason):
    with pytest.raises(InputError, match=reason):
        search.find(additive, typed)
