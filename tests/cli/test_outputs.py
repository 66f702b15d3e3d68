"""An output destroys nothing, and is what its name says."""

import gzip
import re
import shutil
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from typer.main import get_command

from biovnn_core.cli import app
from biovnn_core.cli.guard import OUTPUTS, OUTPUTS_OF, guarded
from biovnn_core.common.errors import InputError
from biovnn_core.storage import store

NAMES = ["001", "=1+1", "{=A1}", "Müller\tB", "https://example.org"]


@pytest.fixture(autouse=True)
def inputs(biovnn, stocked, cohort, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    cohort.expression.tail(len(NAMES)).set_axis(NAMES).T.to_csv("in.csv")
    shutil.copy("in.csv", "in.html")
    cohort.lines.to_csv("meta.csv")
    Path("folder").mkdir()
    Path("soft.csv").symlink_to("in.csv")
    Path("hard.csv").hardlink_to("in.csv")


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        *(
            (f"rank additive --sample 001 --file in.csv --out {spelling}", "one of the input files")
            for spelling in ("in.csv", "folder/../in.csv", "soft.csv", "hard.csv", "~/in.csv")
        ),
        ("rank additive --sample 001 --file ~/soft.csv --out in.csv", "one of the input files"),
        ("explain additive --gene ITGAV --sample 001 --file in.html --figure in.html", "one of the input files"),
        ("report additive --sample 001 --file in.html --out in.html", "one of the input files"),
        ("group additive --where lineage=Skin --metadata meta.csv --out meta.csv", "one of the input files"),
        ("evaluate additive --expression in.csv --dependency meta.csv --genes in.csv", "one of the input files"),
        *(
            (f"predict additive meta.csv in.csv --{option} in.csv", "one of the input files")
            for option in ("spread", "effect", "intervals", "findings")
        ),
        ("cohort additive in.html --out in.html", "one of the input files"),
        ("predict additive in.csv --out p.csv --spread folder/../p.csv", "--out and --spread"),
        ("lines additive --gene ITGAV --out cache/models/paper/genes.parquet", "stored models"),
        ("lines additive --gene ITGAV --out cache/models/new.csv", "stored models"),
        ("predict additive in.csv --out p.csv --spread absent/s.csv", "no folder"),
        ("predict additive in.csv --out p.xls", ".xlsx"),
        ("predict additive in.csv --out p.csv --spread s.xlsx.gz", ".xlsx"),
        ("report additive --gene ITGAV --out r.pdf", ".html"),
        ("lines additive --gene ITGAV --out t.csv --figure f.docx", ".html"),
    ],
)
def test_a_harmful_output_is_refused_before_any_work(biovnn, line, message):
    before = everything()
    code, output, remarks = biovnn(line)
    assert message in str(code)
    assert (output, remarks) == ("", "")
    assert everything() == before


def test_every_option_that_writes_a_file_is_known_to_the_guard():
    writing = [
        (name, option.name)
        for name, command in get_command(app).commands.items()
        for option in command.params
        if re.search(r"(?i)\b(also write|to write|write to|write here)\b", getattr(option, "help", None) or "")
    ]
    assert len(writing) > 10
    assert [each for each in writing if each[1] not in OUTPUTS | OUTPUTS_OF.get(each[0], {})] == []


def test_a_model_that_is_linked_into_the_store_is_guarded_too(biovnn):
    (store.models_dir() / "paper").rename("shared")
    (store.models_dir() / "paper").symlink_to(Path("shared").absolute())
    assert "stored models" in str(biovnn("lines paper --gene ITGAV --out shared/genes.parquet")[0])


def test_a_new_command_is_guarded_for_the_files_in_a_folder_that_it_reads():
    with pytest.raises(InputError, match="one of the input files"):
        guarded(lambda folder, effect: None)(folder=Path("~"), effect=Path("meta.csv"))


def test_an_earlier_result_a_device_and_the_home_folder_can_be_written(biovnn):
    Path("p.csv").write_text("old")
    assert biovnn("predict additive ~/in.csv --out ~/p.csv")[0] == 0
    assert len(pd.read_csv("p.csv")) == len(NAMES)
    assert biovnn("predict additive in.csv --out /dev/null --spread /dev/null")[0] == 0


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("p.tsv", lambda path: pd.read_csv(path, sep="\t")),
        ("p.csv.gz", lambda path: pd.read_csv(gzip.open(path))),  # noqa: SIM115
        ("P.TSV.GZ", lambda path: pd.read_csv(gzip.open(path), sep="\t")),  # noqa: SIM115
        ("p.xlsx", lambda path: pd.read_excel(path, engine="openpyxl")),
        ("p.parquet", pd.read_parquet),
    ],
)
@pytest.mark.parametrize("line", ["predict additive in.csv", "lines additive --gene ITGAV"])
def test_a_table_has_the_format_of_its_name(biovnn, line, name, read):
    biovnn(f"{line} --out plain.csv")
    biovnn(f"{line} --out {name}")
    expected, found = (
        table.iloc[:, 1:].astype("object").fillna("") for table in (pd.read_csv("plain.csv"), read(name))
    )
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, atol=1e-6)


def test_names_stay_text(biovnn):
    biovnn("predict additive in.csv --out p.xlsx --spread s.parquet")
    cells = openpyxl.load_workbook("p.xlsx").active["A"][1:]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [(name, "s", None) for name in NAMES]
    assert pd.read_parquet("s.parquet").iloc[:, 0].tolist() == NAMES
