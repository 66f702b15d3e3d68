from biovnn_core.storage import store


def test_a_model_is_exported_and_imported(biovnn, stocked):
    assert not biovnn("export paper paper.biovnn")[0]
    assert "--replace" in biovnn("export additive paper.biovnn")[0]
    assert "--replace" in biovnn("import paper.biovnn")[0]
    assert "end its name in .biovnn" in biovnn("export paper paper.csv")[0]
    assert "Check the path" in biovnn("import absent.biovnn")[0]
    assert not biovnn("import paper.biovnn --name theirs")[0]
    assert store.identify("theirs") == store.identify("paper")
