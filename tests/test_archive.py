"""A model as one file."""

import zipfile
from pathlib import Path

import pytest

from biovnn_core import InputError, export_model, import_model
from biovnn_core.io.sources import Upload
from biovnn_core.storage import archive, store


@pytest.fixture
def exported(paper, tmp_path):
    export_model(paper, tmp_path / "theirs.biovnn")
    return tmp_path / "theirs.biovnn"


def test_an_imported_model_predicts_the_same(model, cohort):
    import_model(Upload("theirs.biovnn", archive.pack(model)))
    samples = cohort.expression.tail(3)
    assert store.load("theirs").predict(samples).equals(model.predict(samples))


def test_a_model_of_the_first_format_travels_too(monkeypatch, cache):
    with monkeypatch.context() as patch:
        folder = next((Path(__file__).parent / "fixtures" / "format-1").rglob("manifest.json")).parent
        patch.setattr(store, "models_dir", lambda: folder.parent)
        old = store.load(folder.name)
    import_model(Upload("old.biovnn", archive.pack(old)))
    assert store.load("old").predictions.equals(old.predictions)


def test_nothing_is_replaced_unasked(exported, additive, paper):
    store.save(additive, "theirs")
    with pytest.raises(InputError, match="exists"):
        import_model(exported)
    with pytest.raises(InputError, match="exists"):
        export_model(additive, exported)
    assert store.identify("theirs") == additive.manifest.id
    import_model(exported, replace=True)
    assert store.identify("theirs") == paper.manifest.id


def test_no_name_leads_out_of_the_store(exported, tmp_path):
    with zipfile.ZipFile(exported, "a") as file:
        for name in ("../stray", "../../../stray", str(tmp_path / "stray"), "stray"):
            file.writestr(name, "x")
    import_model(exported)
    with pytest.raises(InputError, match="cannot name a model"):
        import_model(exported, "../stray")
    assert not list(tmp_path.rglob("stray"))


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: data[:9000] + b"\xff" * 8 + data[9008:]],
)
def test_a_damaged_file_leaves_the_stored_model(exported, additive, damage):
    store.save(additive, "theirs")
    exported.write_bytes(damage(exported.read_bytes()))
    with pytest.raises(InputError, match="damaged"):
        import_model(exported, replace=True)
    assert store.load("theirs").manifest.id == additive.manifest.id


def test_the_unpacked_size_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", 10**5)
    with zipfile.ZipFile(tmp_path / "big.biovnn", "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("manifest.json", bytes(10**6))
    with pytest.raises(InputError, match="too large"):
        import_model(tmp_path / "big.biovnn")
