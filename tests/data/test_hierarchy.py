import pytest

from biovnn_core.common.errors import InputError
from biovnn_core.reference.hierarchy import ROOT, Hierarchy

GENES = {"top": "A", "left": "BC", "right": "D", "shared": "CE", "alone": "F"}
RELATIONS = [("top", "left"), ("top", "right"), ("left", "shared"), ("right", "shared"), ("top", "absent")]


def test_children_come_first_and_pass_their_genes_up():
    hierarchy = Hierarchy.build(GENES, RELATIONS)
    assert all(hierarchy.position[child] < hierarchy.position[parent] for parent, child in hierarchy.relations)
    assert hierarchy.children[ROOT] == ("alone", "top")
    assert hierarchy.genes["top"] == set("ABCDE")
    assert hierarchy.direct_genes["left"] == {"B"}
    assert hierarchy.pathways_of("B") == ["left", "top", ROOT]
    assert (hierarchy.level["top"], hierarchy.depth["shared"]) == (2, 3)


def test_a_dropped_child_leaves_its_genes_to_its_parents():
    hierarchy = Hierarchy.build(GENES, RELATIONS).keep(["top", "left", "right"])
    assert hierarchy.direct_genes["right"] == set("CDE")


def test_a_cycle_is_named():
    with pytest.raises(InputError, match=r"cycle: .*shared"):
        Hierarchy.build(GENES, [*RELATIONS, ("shared", "top")])
