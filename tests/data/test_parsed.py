import pandas as pd
import pytest

from biovnn_core.data import parsed
from biovnn_core.data.expression import read_expression
from biovnn_core.io.sources import Upload


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("BIOVNN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(parsed, "THRESHOLD", 0)
    path = tmp_path / "table.csv"
    path.write_text("gene,001,b\nTP53,1,\nAARS,3,4\nnothing,5,6\n")
    return path


def test_the_second_reading_does_not_parse(file, monkeypatch):
    first = read_expression(file, keep=True)
    monkeypatch.delattr(parsed, "read_matrix")
    second = read_expression(file, keep=True)
    pd.testing.assert_frame_equal(second.values, first.values)
    assert second.reports == first.reports


def test_a_changed_file_or_a_damaged_copy_is_parsed_again(file):
    read_expression(file, keep=True)
    file.write_text(file.read_text().replace("TP53,1", "TP53,20"))
    assert read_expression(file, keep=True).values.at["001", "TP53"] == 20
    (copy,) = file.parent.glob("cache/parsed/*")
    content = copy.read_bytes()
    for damaged in (content[:-20], content.replace(b"\0\0\xa0\x41", b"\0\0\xa0\x42")):
        assert damaged != content
        copy.write_bytes(damaged)
        assert read_expression(file, keep=True).values.at["001", "TP53"] == 20


def test_nothing_is_kept_unasked_or_of_an_upload(file):
    read_expression(file)
    read_expression(Upload(str(file), file.read_bytes()), keep=True)
    assert list(file.parent.iterdir()) == [file]


def test_a_failed_write_does_not_fail_the_reading(file):
    (file.parent / "cache").write_text("in the way")
    assert read_expression(file, keep=True).values.shape == (2, 2)
