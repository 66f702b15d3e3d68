"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from biovnn_core.cli import app
from biovnn_core.storage import store

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.S)


def commands(page):
    return [
        shlex.split(line, comments=True)[1:]
        for line in re.findall(r"^biovnn .*", page.read_text(encoding="utf-8"), re.M)
    ]


@pytest.mark.parametrize("name", ["walkthrough.md", "usage.md"])
def test_examples_run(name, files, genotyped, cohort, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    store.save(genotyped, "demo")
    (2 ** cohort.expression.tail(2) - 1).set_axis(["tumour1", "tumour2"]).T.to_csv("my_samples.csv")
    page = ROOT / "docs" / name
    assert commands(page)
    for words in commands(page):
        result = CliRunner().invoke(app, words)
        assert result.exit_code == 0, (words, result.exception)
    exec("\n".join(blocks(page, "python")), {})


def test_every_command_in_the_manual_parses():
    known = get_command(app).commands
    for name, *arguments in (words for page in PAGES for words in commands(page)):
        assert known[name].make_context(name, arguments).command.name == name


def headings(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", title).replace(" ", "-").lower() for title in titles}


def test_links_lead_to_files_and_headings():
    links = [
        (page.parent / file if file else page, heading)
        for page in [*PAGES, ROOT / "CHANGELOG.md"]
        for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text(encoding="utf-8"))
    ]
    assert len(links) > 20
    assert [file for file, _ in links if not file.exists()] == []
    assert [(file.name, heading) for file, heading in links if heading and heading not in headings(file)] == []
