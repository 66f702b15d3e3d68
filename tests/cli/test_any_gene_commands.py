"""The commands for any screened gene, the bench panel and what-ifs."""

import io
from dataclasses import replace

import pandas as pd

from biovnn_core.storage import store


def test_each_command_answers_with_its_table(biovnn, genotyped):
    screen = genotyped.dataset.screen
    screen = replace(screen, values=screen.values.assign(TP53=screen.values["BRAF"] * 0.4))
    store.save(replace(genotyped, dataset=replace(genotyped.dataset, screen=screen)), "m")
    line = (genotyped.dataset.measurements["mutation"]["BRAF"] == 0).idxmax()
    for command, column, first, remark in [
        ("measured m --gene p53", "dependent", False, "no line depends on TP53"),
        ("codependent m --gene p53", "gene", "BRAF", "beyond lineage"),
        ("panel m --gene BRAF --size 2", "BRAF mutation", "mutated", "control of its lineage"),
        (f"what-if m --sample {line} --mutate braf", "gene", "BRAF", "rests on association"),
    ]:
        code, table, said = biovnn(command)
        assert code == 0
        assert pd.read_csv(io.StringIO(table))[column].iloc[0] == first
        assert remark in said
    assert "no line depends on TP53" in biovnn("drivers m --gene p53")[0]
