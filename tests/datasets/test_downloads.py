"""Downloads, against a server on loopback."""

import socket
from dataclasses import replace

import pytest
from filelock import FileLock
from typer.testing import CliRunner

from biovnn_core.cli import app
from biovnn_core.common.errors import InputError
from biovnn_core.common.settings import Settings
from biovnn_core.datasets import catalogue, transfer
from biovnn_core.datasets.downloads import download_reference, download_release, plan
from biovnn_core.reference.knowledge import read_reference
from biovnn_core.runs.jobs import Job, run_job
from biovnn_core.storage import store

SCREEN, REACTIONS = "Achilles_gene_dependency.csv", "NCBI2ReactomeReactions.txt"
REFERENCE = [remote.name for remote in catalogue.REFERENCE]
pytestmark = pytest.mark.usefixtures("server")


def fetch():
    """Download DepMap's files, and give all that was reported."""
    updates = []
    download_release("19q3", updates.append)
    return updates


def notes(updates):
    return " ".join(note for update in updates for note in update.notes)


def stored(cache):
    return {path.name: path.read_bytes() for path in cache.glob("data/*/[!.]*")}


def starts(server, name):
    return [start for path, start in server.asked if path.endswith(name)]


def always(server, name, fault):
    server.faults |= {path: [fault] * 100 for path in (name, f"second/{name}")}


def test_the_command_shows_licences_first_fetches_once_and_goes_on_to_train(server, cache):
    assert CliRunner().invoke(app, "download 19q3 --yes --no-train").exit_code == 0
    remarks = CliRunner().invoke(app, "download 19q3 --yes").stderr
    assert remarks.index("CC BY 4.0") < remarks.index("Downloading sample_info.csv") < remarks.index("Fold 1")
    assert stored(cache) == server.content
    assert [path for path, _ in server.asked] == list(server.content)
    model = store.load("depmap-19Q3")
    assert (model.druggable, len(model.reactions)) == ({"ITGAV", "CDK4"}, 1)


@pytest.mark.parametrize("name", [SCREEN, REACTIONS])
@pytest.mark.parametrize("fault", ["redirect", 202, 429, 503, "cut", "cut silently", "wrong", "empty"])
def test_a_passing_fault_is_overcome(server, cache, name, fault):
    server.faults[name] = [fault]
    fetch() if name == SCREEN else download_reference()
    assert stored(cache)[name] == server.content[name]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (202, "answered 202"),
        (403, "answered 403"),
        (429, "answered 429"),
        ("loop", "redirects without end"),
        ("wrong", "md5 hash"),
        ("long", "more than the file's size"),
        ("html", "web page"),
        ("hang", "took the call, then sent nothing"),
    ],
)
def test_a_lasting_fault_is_named_and_leaves_only_finished_files(server, cache, monkeypatch, fault, message):
    if fault == "hang":
        monkeypatch.setattr(transfer, "TIMEOUT", (5, 0.5))
    always(server, SCREEN, fault)
    with pytest.raises(InputError, match=f"{SCREEN}: .*{message}.*import by hand"):
        fetch()
    assert list(stored(cache)) == ["CCLE_expression.csv"]


@pytest.mark.parametrize("fault", [202, 403, 404, "html", "wrong"])
def test_the_second_address_serves_when_the_first_refuses(server, cache, fault):
    server.faults[SCREEN] = [fault] * 100
    fetch()
    assert stored(cache)[SCREEN] == server.content[SCREEN]


def test_a_cut_transfer_goes_on_from_there_even_in_a_later_run(server, cache):
    always(server, SCREEN, 404)
    server.faults[SCREEN].insert(0, "cut")
    with pytest.raises(InputError):
        fetch()
    server.faults.clear()
    fetch()
    assert stored(cache)[SCREEN] == server.content[SCREEN]
    assert set(starts(server, SCREEN)[1:]) == {len(server.content[SCREEN]) * 95 // 100}


@pytest.mark.parametrize("faults", [["cut early"] * 9, ["stall"], ["cut", "no ranges"], ["cut", "wrong range"]])
def test_a_poor_connection_gets_there(server, cache, monkeypatch, faults):
    monkeypatch.setattr(transfer, "TIMEOUT", (5, 0.5))
    always(server, SCREEN, 404)
    server.faults[SCREEN] = list(faults)
    fetch()
    assert stored(cache)[SCREEN] == server.content[SCREEN]


@pytest.mark.parametrize("part", [lambda whole: whole, lambda whole: b"x" * 100, lambda whole: whole * 2])
def test_whatever_a_kill_left_behind_the_file_is_right(server, cache, part):
    folder = cache / "data" / "depmap-19Q3"
    folder.mkdir(parents=True)
    (folder / f".{SCREEN}.part").write_bytes(part(server.content[SCREEN]))
    fetch()
    assert stored(cache)[SCREEN] == server.content[SCREEN]


def test_the_bar_shows_bytes_as_they_come(server):
    def watch(update):
        if SCREEN in update.step and 0.49 < update.done < 0.51:
            raise KeyboardInterrupt  # Half has come, and the server holds back the rest.

    server.faults[SCREEN] = ["stall"]
    with pytest.raises(KeyboardInterrupt):
        run_job(Job(name="m", release="19Q3"), watch)


def test_with_no_reference_file_a_model_is_still_trained_and_gains_them_later(server, cohort):
    for name in REFERENCE:
        always(server, name, 404)
    updates = []
    before = run_job(Job(name="m", release="19Q3", settings=Settings(folds=1)), updates.append)
    assert all(name in notes(updates) for name in REFERENCE)
    assert "built-in Reactome" in notes(updates)
    assert (before.druggable, len(before.reactions), len(before.drugs)) == (None, 0, 0)

    assert "no reactions and no drugs" in str(CliRunner().invoke(app, "add-reference m --download").exception)
    server.faults.clear()
    assert CliRunner().invoke(app, "add-reference m --download").exit_code == 0
    after = store.load("m")
    assert (after.druggable, len(after.reactions), len(after.drugs)) == ({"ITGAV", "CDK4"}, 1, 2)
    assert after.predict(cohort.expression.head(2)).equals(before.predict(cohort.expression.head(2)))


@pytest.mark.parametrize("name", REFERENCE)
def test_what_did_arrive_is_used_and_two_reactomes_are_never_mixed(server, cohort, name):
    always(server, name, 404)
    updates = []
    reference = download_reference(updates.append)
    assert f"{name}: the server answered 404" in notes(updates)
    expected = read_reference() if name in REFERENCE[:2] else cohort.reference
    assert set(reference.hierarchy.relations) == set(expected.hierarchy.relations)
    assert reference.reactions.empty == (name == REACTIONS)
    assert reference.drugs.empty == (name == "interactions.tsv")


@pytest.mark.parametrize(("fault", "message"), [("html", "web page"), ("cut silently", "cut off"), ("empty", "empty")])
def test_a_file_with_no_known_hash_is_judged_by_its_content(server, cache, fault, message):
    always(server, REACTIONS, fault)
    updates = []
    assert download_reference(updates.append).reactions.empty
    assert message in notes(updates)


@pytest.mark.parametrize("downloaded_before", [False, True])
def test_a_newer_file_saved_by_hand_is_accepted_on_its_content(server, cache, downloaded_before):
    if downloaded_before:
        fetch(), download_reference()
    depmap, reference = cache / "data" / "depmap-19Q3", cache / "data" / "reactome-97-dgidb-2026-06b"
    newer = {
        depmap / SCREEN: b"".join(server.content[SCREEN].splitlines(keepends=True)[:-1]),
        reference / "interactions.tsv": server.content["interactions.tsv"] + b"EGFR\tERLOTINIB\tTRUE\n",
        reference / REACTIONS: server.content[REACTIONS] + b"1019\tR-HSA-8\turl\tCDK4 binds\tTAS\tHomo sapiens\n",
    }
    for path, content in newer.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    for _ in range(2):
        assert f"{SCREEN} is not the file in the catalogue" in notes(fetch())
        assert "ERLOTINIB" in download_reference().drugs["drug"].tolist()
    assert {path: path.read_bytes() for path in newer} == newer


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: whole.replace(b"ITGAV", b"ITGAX"),
        lambda whole: whole[: whole.rindex(b"\n", 0, -1) + 20],
        lambda whole: b"<html>Sign in</html>",
    ],
    ids=["changed", "cut", "web page"],
)
def test_a_damaged_file_is_set_aside_and_fetched_again(server, cache, damage):
    fetch(), download_reference()
    for name in (SCREEN, REACTIONS):
        next(cache.glob(f"data/*/{name}")).write_bytes(damage(server.content[name]))
    assert "set aside" in notes(fetch())
    download_reference()
    assert stored(cache) == server.content | {
        f"{name}.rejected": damage(server.content[name]) for name in (SCREEN, REACTIONS)
    }


def test_no_server(monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        remote = replace(catalogue.RELEASES["19Q3"][0], urls=(f"http://127.0.0.1:{deaf.getsockname()[1]}/x",))
        monkeypatch.setattr(catalogue, "RELEASES", {"19Q3": [remote]})
        with pytest.raises(InputError, match="cannot be reached"):
            fetch()


def test_two_downloads_do_not_mix(cache):
    with FileLock(cache / "data" / "depmap-19Q3" / ".lock"), pytest.raises(InputError, match="Another download"):
        fetch()


def test_an_address_is_tried_without_fetching_its_file(server, cache):
    remote = catalogue.RELEASES["19Q3"][1]
    server.faults[SCREEN] = [None, "no ranges", 404, "html"]
    found = [transfer.fault_of(remote.urls[0], remote.size) for _ in range(4)]
    assert found[:2] == [None, None]
    assert ("404" in found[2], "web page" in found[3]) == (True, True)
    assert "should have 5" in transfer.fault_of(remote.urls[0], 5)
    assert not cache.exists()


def test_plan():
    assert [remote.publisher.split(",")[0] for remote in plan("19q3")][2:4] == ["DepMap", "Reactome"]
    with pytest.raises(InputError, match=r"19Q3.*--from FOLDER"):
        plan("25Q3")


def test_pathways_that_cannot_be_read_together_give_way_to_the_embedded_ones(server):
    relations = server.content["ReactomePathwaysRelation.txt"]
    backwards = b"\t".join(relations.splitlines()[0].split(b"\t")[::-1])
    server.content = server.content | {"ReactomePathwaysRelation.txt": relations + backwards + b"\n"}
    updates = []
    assert len(download_reference(updates.append).hierarchy) == len(read_reference().hierarchy)
    assert "built-in Reactome" in notes(updates)
