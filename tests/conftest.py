"""A small simulated cohort with planted mechanisms, and one model of each architecture trained on it."""

import shutil
from dataclasses import replace

import pandas as pd
import pytest

from biovnn_core.common.settings import Settings
from biovnn_core.datasets.demo import simulate
from biovnn_core.reference.knowledge import read_reference
from biovnn_core.storage import store
from biovnn_core.training.pipeline import train

BRANCHES = ["R-HSA-1474244", "R-HSA-1640170", "R-HSA-9006934"]  # Matrix, cell cycle, receptor tyrosine kinases
ADDITIVE = Settings(targets="all")
PAPER = Settings(architecture="paper", targets="all", folds=2, max_epochs=3, batch_size=200)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """Every test has a store of its own."""
    monkeypatch.setenv("BIOVNN_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def small_reference():
    reference = read_reference()
    kept = list(BRANCHES)
    for pathway in kept:
        kept += reference.hierarchy.children[pathway]
    drugs = pd.DataFrame(
        {"gene": ["ITGAV", "CDK4"], "drug": ["Simulated drug A", "=Simulated drug B"], "approved": [True, None]}
    )
    return replace(
        reference,
        hierarchy=reference.hierarchy.keep(kept),
        drugs=drugs.astype({"approved": "boolean"}),
        druggable=frozenset(drugs["gene"]),
    )


@pytest.fixture(scope="session")
def simulation():
    return simulate(lines=260, genes=700, targets=24, reference=small_reference())


@pytest.fixture(scope="session")
def cohort(simulation):
    return simulation.cohort


@pytest.fixture(scope="session")
def additive(cohort):
    return train(cohort, ADDITIVE, device="cpu")


@pytest.fixture(scope="session")
def genotyped_simulation():
    """The same cohort with mutations, copy number and traits, and six more targets that follow them."""
    return simulate(lines=260, genes=700, targets=24, reference=small_reference(), genotype=True)


@pytest.fixture(scope="session")
def genotyped(genotyped_simulation):
    return train(genotyped_simulation.cohort, ADDITIVE, device="cpu")


@pytest.fixture(scope="session")
def paper(cohort):
    return train(cohort, PAPER, device="cpu")


@pytest.fixture(scope="session")
def dense(cohort):
    return train(cohort, PAPER.model_copy(update={"architecture": "dense", "max_epochs": 1}), device="cpu")


@pytest.fixture(scope="session", params=["additive", "paper"])
def model(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def shelf(tmp_path_factory, additive, paper, dense):
    """A store that holds the three models. Use ``stocked`` to change it."""
    folder = tmp_path_factory.mktemp("shelf")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BIOVNN_CACHE", str(folder))
        for name, each in {"additive": additive, "paper": paper, "dense": dense}.items():
            store.save(each, name)
    return folder


@pytest.fixture
def stocked(shelf, cache):
    shutil.copytree(shelf, cache, dirs_exist_ok=True)
    return cache


@pytest.fixture(scope="session")
def files(tmp_path_factory, cohort):
    """The cohort as a user would have it: a folder with its tables and its gene sets."""
    folder = tmp_path_factory.mktemp("files")
    cohort.expression.to_csv(folder / "expression.csv")
    cohort.dependency.values.to_csv(folder / "dependency.csv")
    cohort.lines.to_csv(folder / "samples.csv")
    hierarchy = cohort.reference.hierarchy
    (folder / "reference").mkdir()
    rows = ["\t".join([hierarchy.names[key], key, *sorted(hierarchy.genes[key])]) for key in hierarchy.ids[:-1]]
    (folder / "reference" / "ReactomePathways.gmt").write_text("\n".join(rows) + "\n", encoding="utf-8")
    return folder
