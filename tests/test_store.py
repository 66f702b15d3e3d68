"""No stored model is ever lost or half-written."""

import errno
import json
import pkgutil
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors import SafetensorError

from biovnn_core import views
from biovnn_core.common.errors import InputError
from biovnn_core.explain.drivers import drivers
from biovnn_core.explain.ranking import rank_pathways
from biovnn_core.runs.additions import add_reference
from biovnn_core.storage import store

FIXTURES = Path(__file__).parent / "fixtures" / "format-1"
FORMAT_2 = FIXTURES.with_name("format-2")


def test_a_model_comes_back_whole(model, cohort):
    store.save(model, "m")
    loaded = store.load("m")
    for table in ("lines", "predictions", "targets", "expression", "reactions"):
        pd.testing.assert_frame_equal(
            getattr(loaded, table), getattr(model, table), check_names=False, check_dtype=False, check_column_type=False
        )
    pd.testing.assert_frame_equal(loaded.predict(cohort.expression.head(3)), model.predict(cohort.expression.head(3)))
    pd.testing.assert_frame_equal(rank_pathways(loaded, "ITGAV"), rank_pathways(model, "ITGAV"))
    assert {path.suffix for path in (store.models_dir() / "m").iterdir()} == {".json", ".safetensors", ".parquet"}
    assert len({path.stat().st_mode for path in (store.models_dir() / "m").iterdir()}) == 1


@pytest.mark.parametrize("name", ["additive", "paper"])
@pytest.mark.parametrize("folder", [FIXTURES, FORMAT_2], ids=lambda folder: folder.name)
def test_every_format_opens_and_predicts_the_same(folder, name):
    shutil.copytree(folder / name, store.models_dir() / name)
    model = store.load(name)
    expected = pd.read_csv(folder / f"{name}.csv", index_col=0)
    np.testing.assert_allclose(model.predict(folder / "samples.csv"), expected, atol=1e-5)
    assert len(rank_pathways(model, expected.columns[0])) == len(model.hierarchy)


def test_a_model_in_half_precision_with_fewer_anchors_than_lines_opens():
    shutil.copytree(FORMAT_2 / "anchored", store.models_dir() / "m")
    model = store.load("m")
    assert model.refit.line_weight.shape[1] < len(model.folds)
    expected = pd.read_csv(FORMAT_2 / "anchored.csv", index_col=0)
    np.testing.assert_allclose(model.predict(FORMAT_2 / "samples.csv"), expected, atol=1e-5)


def test_format_2_keeps_its_drivers_and_intervals():
    shutil.copytree(FORMAT_2 / "additive", store.models_dir() / "m")
    model = store.load("m")
    for target, expected in pd.read_csv(FORMAT_2 / "drivers.csv").groupby("target"):
        found = drivers(model, target)
        assert found[["kind", "id"]].to_numpy().tolist() == expected[["kind", "id"]].to_numpy().tolist()
        np.testing.assert_allclose(found["probability"], expected["probability"], atol=1e-5)
    found, ends = views.samples.intervals(model, model.read_samples(FORMAT_2 / "samples.csv")), ["value", "low", "high"]
    np.testing.assert_allclose(found[ends], pd.read_csv(FORMAT_2 / "intervals.csv")[ends], atol=1e-5)


@pytest.mark.parametrize(
    "name", ["", ".", "..", "../x", "a/b", "a\\b", "/tmp/x", ".hidden", "a" * 65, "x\n", "C:x", "a."]
)
def test_a_name_cannot_leave_the_store(additive, name, cache):
    for action in (lambda: store.save(additive, name), lambda: store.load(name), lambda: store.delete(name)):
        with pytest.raises(InputError, match="cannot name a model"):
            action()
    assert not cache.exists()


def test_a_name_is_replaced_only_on_request(additive, paper):
    store.save(additive, "m")
    with pytest.raises(InputError, match="exists"):
        store.save(paper, "m")
    assert store.load("m").manifest.id == additive.manifest.id
    store.save(paper, "m", replace=True)
    assert store.load("m").manifest.id == paper.manifest.id
    store.delete("m")
    assert store.names() == []


@pytest.mark.parametrize(
    ("step", "error"),
    [
        ("os.fsync", OSError(errno.ENOSPC, "the disk says no")),
        ("pathlib.Path.write_bytes", OSError(errno.EROFS, "the disk says no")),
        ("safetensors.torch.save_file", SafetensorError("the disk says no")),
    ],
)
@pytest.mark.parametrize("allowed", [0, 3])
def test_a_failed_write_keeps_the_old_model(additive, paper, monkeypatch, step, error, allowed):
    store.save(additive, "m")
    writes, real = iter(range(100)), pkgutil.resolve_name(step)

    def write(*arguments):
        if next(writes) == allowed:
            raise error
        return real(*arguments)

    monkeypatch.setattr(step, write)
    with pytest.raises(InputError, match="the disk says no"):
        store.save(paper, "m", replace=True)
    assert store.load("m").manifest.id == additive.manifest.id
    assert not list(store.models_dir().glob(".writing/*"))


def test_a_kill_between_the_renames_keeps_the_old_model(additive, paper, monkeypatch):
    store.save(additive, "m")
    rename = Path.rename

    def die_before_the_second(source, target):
        if target == store.models_dir() / "m":
            raise KeyboardInterrupt
        return rename(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "rename", die_before_the_second)
        store.save(paper, "m", replace=True)
    assert list(store.catalogue()[0]) == ["m"]
    assert store.load("m").manifest.id == additive.manifest.id
    store.save(paper, "m", replace=True)
    assert store.load("m").manifest.id == paper.manifest.id


def test_damage_to_any_file_is_named(stocked):
    for path in sorted((store.models_dir() / "paper").iterdir()):
        content = path.read_bytes()
        path.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
        with pytest.raises(InputError, match=f"damaged.*{path.name}"):
            store.load("paper")
        path.write_bytes(content)
    assert store.load("paper").name == "paper"


def test_foreign_and_newer_folders_do_not_hide_the_others(stocked):
    for name, manifest in {"empty": None, "list": "[1]", "newer": json.dumps({"format": 99})}.items():
        (store.models_dir() / name).mkdir()
        if manifest:
            (store.models_dir() / name / "manifest.json").write_text(manifest)
    readable, damaged = store.catalogue()
    assert set(readable) == {"additive", "paper", "dense"}
    assert list(readable)[-1] == "dense"
    assert set(damaged) == {"empty", "list", "newer"}
    assert "format 99" in damaged["newer"]


def test_a_model_that_was_replaced_meanwhile_is_neither_updated_nor_deleted(additive, paper):
    opened = store.save(additive, "m")
    store.save(paper, "m", replace=True)
    for action in (lambda: store.update(opened), lambda: store.delete("m", identity=opened.manifest.id)):
        with pytest.raises(InputError, match="in the meantime"):
            action()
    assert store.load("m").manifest.id == paper.manifest.id


def test_a_format_1_model_gains_drugs_and_predicts_the_same(tmp_path):
    shutil.copytree(FIXTURES / "additive", store.models_dir() / "m")
    before = store.load("m")
    gene = before.targets.index[0]
    (tmp_path / "interactions.tsv").write_text(f"gene_name\tdrug_name\tinteraction_type\n{gene}\tAB-1\tinhibitor\n")
    add_reference("m", tmp_path)
    after = store.load("m")
    assert after.targets.at[gene, "drugs"] == "AB-1"
    assert after.reactions.equals(before.reactions)
    assert after.predict(FIXTURES / "samples.csv").equals(before.predict(FIXTURES / "samples.csv"))
