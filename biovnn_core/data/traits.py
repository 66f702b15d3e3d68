"""Traits of samples, such as microsatellite instability and ploidy, as numbers."""

import re

import numpy as np
import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.data.headers import plain
from biovnn_core.data.lines import read_lines
from biovnn_core.data.read_reports import count, some
from biovnn_core.io.numbers import MISSING, to_text
from biovnn_core.io.sources import Source, name_of
from biovnn_core.io.tables import open_table
from biovnn_core.reference.genes import Match, identify

MSI = "MSI"
# DepMap's MSIScore is MSIsensor2's percentage of unstable sites, which calls a sample unstable from here on.
MSI_CUT = 20
MOST_GENES = 20
# These are spelt as `plain` spells them.
_MSI_TITLE = re.compile(r"(is)?(msi|msih|msihigh|msimss|microsatellite(instability)?)(status|call|class)?")
_YES = ["1", "1.0", "yes", "y", "true", "positive", "pos", "present"]
_NO = ["0", "0.0", "no", "n", "false", "negative", "neg", "absent"]
_UNSTABLE = ["msi", "msih", "msihigh", "high", "unstable", "instable", "dmmr"]
_STABLE = ["mss", "msil", "msilow", "mssmsil", "msilmss", "nonmsih", "low", "stable", "pmmr"]
_UNKNOWN = ["unknown", "indeterminate", "equivocal", "notavailable", "notevaluated", "notdone", "nd"]
_DESCRIPTIONS = ["name", "lineage", "disease", "patient"]


def read_traits(source: Source | pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Samples × traits as numbers, with 0 and 1 for two classes, and how the file was read."""
    file = "The table" if isinstance(source, pd.DataFrame) else name_of(source)
    cells = source if isinstance(source, pd.DataFrame) else open_table(source, is_text=lambda title: False).cells
    _refuse_genes(file, [str(title) for title in cells.columns], to_text(cells.iloc[:, 0]).tolist())
    # From 25Q3 DepMap has a row for each sequencing run.
    default = cells.get("IsDefaultEntryForModel")
    rows = source if default is None else cells[default == "Yes"].filter(regex=r"^(?!IsDefault|Unnamed|$)")
    table = read_lines(rows).drop(columns=_DESCRIPTIONS)
    traits, notes, left = {}, [], []
    for title, column in table.items():
        title = str(title)
        if _MSI_TITLE.fullmatch(plain(title)):
            traits[MSI] = _instability(file, title, column)
        elif plain(title) == "msiscore":
            if not any(_MSI_TITLE.fullmatch(plain(other)) for other in table):
                score = _numbers(file, title, column)
                traits[MSI] = (score >= MSI_CUT).where(score.notna())
                notes.append(f"{MSI} is an {title} of {MSI_CUT} or more, as in DepMap.")
        elif found := _trait(file, title, column):
            traits[found[0]] = found[1]
        else:
            left.append(title)
    if not traits:
        raise InputError(
            f"{file} has no traits. It needs a row for each sample, with its id first, and columns of numbers or of "
            "two classes, such as MSI."
        )
    if left:
        notes.append(f"Left out for being neither numbers nor two classes: {some(left)}.")
    values = pd.DataFrame(traits).astype(np.float32)
    size = f"{count(len(values), 'sample')} and {count(len(traits), 'trait')}"
    return values, [f"{file}: {size} ({some(list(traits), most=10)}).", *notes]


def _refuse_genes(file: str, *sides: list[str]) -> None:
    for names in sides:
        look = [name for name in names[:500] if not name.isdecimal()]
        genes = [name for name in look if identify(name)[1] == Match.CURRENT]
        if len(genes) > max(MOST_GENES, len(look) / 2):
            raise InputError(
                f"{file} is given as traits, and it is a table of genes ({some(genes, most=3)}). "
                "Give it as expression, mutations or copy number."
            )


def _words(column: pd.Series) -> pd.Series:
    """The cells that say something, as text."""
    text = to_text(column)
    return text[~text.str.lower().isin(MISSING) & ~text.map(plain).isin(_UNKNOWN)]


def _classes(words: pd.Series, yes: list[str], no: list[str]) -> pd.Series:
    meanings = dict.fromkeys(yes, 1.0) | dict.fromkeys(no, 0.0)
    return words.map(lambda word: meanings.get(plain(word) if plain(word).isalpha() else word, np.nan)).astype(float)


def _instability(file: str, title: str, column: pd.Series) -> pd.Series:
    words = _words(column)
    values = _classes(words, [*_YES, *_UNSTABLE], [*_NO, *_STABLE])
    if values.isna().any():
        sample = values.isna().idxmax()
        raise InputError(
            f"{file}: {title} is {words[sample]!r} for {sample!r}. Give MSI or MSS, or 1 or 0; "
            "or head the column MSIScore if it is DepMap's score."
        )
    return values.reindex(column.index)


def _numbers(file: str, title: str, column: pd.Series) -> pd.Series:
    words = _words(column)
    numbers = pd.to_numeric(words.str.replace("−", "-"), errors="coerce").astype(float)
    if not (is_number := np.isfinite(numbers)).all():
        sample = (~is_number).idxmax()
        raise InputError(
            f"{file}: {title} is {words[sample]!r} for {sample!r}, which is not a number. "
            "Correct it or leave the cell blank."
        )
    return numbers.reindex(column.index)


def _trait(file: str, title: str, column: pd.Series) -> tuple[str, pd.Series] | None:
    """A column's name and numbers. Classes that are not yes and no are named after the one that is 1."""
    words = _words(column)
    if words.empty or plain(title).endswith(("name", "alias")) or re.search(r"ID$|(^|[\W_])[Ii]d$", title):
        return None
    if pd.to_numeric(words, errors="coerce").notna().mean() > 0.5:
        return title, _numbers(file, title, column)
    if (values := _classes(words, [*_YES, "+"], _NO)).notna().all():
        return title, values.reindex(column.index)
    classes = sorted(words.str.lower().unique())
    if len(classes) != 2:
        return None
    return f"{title} ({classes[-1]})", (words.str.lower() == classes[-1]).astype(float).reindex(column.index)
