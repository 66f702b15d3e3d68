"""Starting, watching and deleting, without a browser."""

import pytest

from biovnn_core.common.errors import InputError
from biovnn_core.common.settings import Settings
from biovnn_core.runs import background
from biovnn_core.runs.jobs import Job, read_job, run_job
from biovnn_core.storage import store
from biovnn_core.storage.archive import export_model
from biovnn_core.training.pipeline import train
from tests.page import show, words

pytestmark = pytest.mark.usefixtures("stocked")


def named(widgets, label):
    [widget] = [widget for widget in widgets if widget.label.replace("\\", "").startswith(label)]
    return widget


def test_only_a_run_that_stored_its_model_has_finished(files):
    failing = Job(name="additive", replace=True)
    with pytest.raises(InputError):
        run_job(failing)
    app = show("training", model="paper")
    background.discard("additive")
    assert "finished" not in words(app.run().success)

    with pytest.raises(InputError):
        run_job(failing)
    app.run()
    run_job(Job(name="additive", folder=files, reference=files / "reference", replace=True))
    assert "additive has finished training" in words(app.run().success)
    assert "screened lines have expression" in words(app.text)

    with pytest.raises(InputError):
        run_job(failing)
    app.run()
    background.discard("additive")
    assert "finished" not in words(app.run().success)


def test_a_refusal_is_an_error_in_the_words_of_the_page():
    app = show("training", data="simulated")
    named(app.text_input, "Model name").set_value("paper")
    named(app.button, "Start training").click().run()
    assert "exists" in words(app.error)
    assert "--" not in words(app.error)
    assert not background.runs()


def test_a_confirmation_does_not_delete_the_model_that_has_replaced_the_one_shown(paper):
    app = show("models", model="additive", view="provenance")
    store.save(paper, "additive", replace=True)
    named(app.button, "Delete additive").click().run()
    assert store.exists("additive")


@pytest.mark.parametrize(("file", "shown"), [("inputs.safetensors", "dense"), ("manifest.json", "paper")])
def test_a_damaged_model_can_be_deleted(file, shown):
    (store.models_dir() / "dense" / file).write_bytes(b"x")
    app = show("models", model=shown, view="provenance")
    named(app.button, "Delete dense").click().run()
    assert store.names() == ["additive", "paper"]
    assert "Deleted the model dense" in words(app.success)


def test_a_damaged_control_does_not_block_the_others(paper):
    store.save(paper, "twin")
    (store.models_dir() / "twin" / "inputs.safetensors").write_bytes(b"x")
    store.save(paper, "sound")
    app = show("models", model="paper", view="controls")
    assert "'twin' is damaged" in words(app.error)
    assert {"paper", "sound"} <= set(app.dataframe[0].value["model"])
    named(app.button, "Delete twin").click().run()
    assert not store.exists("twin")


def test_controls_finds_another_architecture_with_other_targets(paper, cohort):
    store.save(train(cohort, Settings(targets=tuple(paper.targets.index[:5]), folds=2)), "narrow")
    app = show("models", model="narrow", view="controls")
    table = app.dataframe[0].value.set_index("model")
    assert table["parameters"].isna().to_dict() == {"narrow": True, "paper": False, "dense": False}
    assert "5 targets that they share" in words(app.caption)
    assert "paper ran to its cap" in words(app.caption)


def test_a_folder_that_cannot_name_a_model_is_pointed_out():
    (store.models_dir() / "paper").rename(store.models_dir() / "twin (1)")
    assert "'twin (1)'" in words(show("models").sidebar.caption)


def test_drugs_that_are_added_show_at_once(tmp_path):
    (tmp_path / "interactions.tsv").write_text(
        "gene_name\tdrug_name\tinteraction_type\nITGAV\tCILENGITIDE\tinhibitor\n"
    )
    app = show("models", model="additive", view="provenance")
    named(app.text_input, "Folder").set_value(f'"{tmp_path}"')
    named(app.button, "Add from the folder").click().run()
    assert "1 drug," in words(app.success)
    assert (
        "CILENGITIDE" in show("gene", model="additive", gene="ITGAV", view="drugs").dataframe[0].value.to_csv().upper()
    )


def test_a_stopped_run_named_demo_does_not_keep_the_first_start_from_building_one(files):
    def interrupt(update):
        raise KeyboardInterrupt

    for name in store.names():
        store.delete(name)
    with pytest.raises(KeyboardInterrupt):
        run_job(Job(name="demo", folder=files), interrupt)
    assert named(show("training").button, "Resume")
    assert store.names() == ["demo-2"]
    assert read_job("demo").folder == files


def test_a_colleagues_model_is_imported_and_replaces_nothing_unasked(paper, tmp_path):
    export_model(paper, tmp_path / "additive.biovnn")
    app = show("training", data="import")
    named(app.text_input, "Or its path").set_value(str(tmp_path / "additive.biovnn"))
    named(app.button, "Import").click().run()
    assert "exists" in words(app.error)
    assert store.identify("additive") != paper.manifest.id
    named(app.text_input, "Name for it").set_value("theirs")
    named(app.button, "Import").click().run()
    assert store.identify("theirs") == paper.manifest.id
