"""Drug screens: GDSC's and PRISM's tables of fitted curves, any table of line, drug and response, or a matrix."""

import unicodedata
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.data.drug_measures import MEASURES, as_response, measure_named
from biovnn_core.data.drug_names import (
    DRUG_TITLES,
    TARGET_TITLES,
    apart_from_genes,
    read_drug_targets,
    target_genes,
    titled,
)
from biovnn_core.data.headers import is_descriptive, plain
from biovnn_core.data.lines import find_lines
from biovnn_core.data.outcomes import Outcome, drug_outcome
from biovnn_core.data.read_reports import count, some
from biovnn_core.io.numbers import MISSING, is_word, to_numbers, to_text
from biovnn_core.io.sources import Source, name_of
from biovnn_core.io.tables import Table, open_table, with_index
from biovnn_core.reference.genes import Match, identify

FEWEST_LINES = 20
FEWEST_SHARED = 5
# As `plain` spells them, the surest first.
_LINE_TITLES = [
    *("depmapid", "modelid", "arxspanid", "sangermodelid", "cosmicid", "cclename", "celllinename", "cellline"),
    *("strippedcelllinename", "cclname", "cellid", "line", "sampleid", "sample", "model"),
]
_DRUG_IDS = ["drugid", "broadid", "compoundid"]
_SCREEN_TITLES = ["dataset", "screenid", "screen", *_DRUG_IDS]
_VALUE_TITLES = ["response", "value"]


class _Responses(NamedTuple):
    """Rows of ``line``, ``drug``, ``screen`` and ``value``, with the file's own names for the lines it lost."""

    rows: pd.DataFrame
    measure: str | None
    lost: list[str]
    genes: dict[str, frozenset[str]]


def read_drug_screen(
    source: Source | pd.DataFrame,
    lines: pd.DataFrame,
    *,
    targets: Source | pd.DataFrame | None = None,
    only: Collection[str] | None = None,
) -> tuple[Outcome, list[str]]:
    """Read a drug screen for the lines of some metadata, which it may name by any of their ids or names.

    ``targets`` is a table of drugs and their genes. For the drugs that it lists, it replaces the screen's own column.
    With ``only``, the responses of all other lines count for nothing.
    Returns lines × drugs, with low for sensitive, and how the files were read.

    >>> screen, notes = read_drug_screen("GDSC2_fitted_dose_response.xlsx", cohort.lines)
    """
    if isinstance(source, pd.DataFrame):
        table = Table("The drug screen", source)
    else:
        table = open_table(source, is_text=lambda title: plain(title) in _LINE_TITLES or is_descriptive(title))
    table, notes = replace(table, cells=with_index(table.cells).reset_index(drop=True)), list(table.notes)
    rows, measure, lost, genes = _from_curves(table, lines, notes) or _from_matrix(table, lines)
    rows = rows[np.isfinite(rows["value"]) & rows["line"].notna() & (rows["drug"] != "")]
    if only is not None:
        rows = rows[rows["line"].isin(only)]
    if rows["line"].nunique() < FEWEST_LINES:
        raise InputError(
            f"{table.name} has responses for only {rows['line'].nunique()} of the "
            f"{'lines with expression' if only is None else 'listed lines'}, and training "
            f"needs {FEWEST_LINES}. Check that the files name lines alike, or give metadata that has both names: it "
            f"has {some(lost, most=2) or 'no others'}, and expression has {some(list(lines.index), most=2)}."
        )
    curves = rows.pivot_table("value", "line", ["drug", "screen"])
    responses, scale, taken = as_response(table.name, curves.set_axis(range(curves.shape[1]), axis=1), measure)
    values = _one_for_each_drug(responses.set_axis(curves.columns, axis=1), notes)
    kept = _learnable(table.name, values, notes)
    notes[:0] = [
        f"{table.name}: {count(kept.shape[1], 'drug')} in {count(len(kept), 'line')} with expression. {taken}, and "
        "low is sensitive. A line is called sensitive from one standard deviation below a drug's mean."
    ]
    if lost:
        notes.append(f"Left out for fitting no one line with expression: {some(lost, most=3)}.")
    if genes := {drug: known for drug, known in genes.items() if drug in kept}:
        notes.append(f"It names the target genes of {count(len(genes), 'drug')}.")
    if targets is not None:
        given, read = read_drug_targets(targets, list(kept.columns))
        genes, notes = genes | given, [*notes, *read]
    names = {drug: apart_from_genes(drug) for drug in kept}
    if renamed := [f"{drug} → {name}" for drug, name in names.items() if drug != name]:
        notes.append(f"Renamed to keep them apart from genes: {some(renamed)}.")
    kept = kept.rename(columns=names).rename_axis(index=None, columns=None).astype(np.float32)
    return drug_outcome(kept, scale, {names[drug]: known for drug, known in genes.items()}), notes


def check_curves(source: Source) -> None:
    """Refuse a file that is not a whole table of fitted curves."""
    cells = open_table(source, is_text=lambda title: False).cells
    if not (titled(cells, _LINE_TITLES) and titled(cells, DRUG_TITLES) and any(map(measure_named, cells))):
        raise InputError(f"{name_of(source)} is no table of lines, drugs and responses.")


def _from_curves(table: Table, lines: pd.DataFrame, notes: list[str]) -> _Responses | None:
    """A table with a row for each line and drug, or None if it is not one."""
    cells = table.cells
    keys, drugs = titled(cells, _LINE_TITLES), titled(cells, [*DRUG_TITLES, *_DRUG_IDS])
    # A matrix may have a column of the lines' names beside their ids.
    if not (keys and drugs) or (plain(str(drugs[0].name)) == "name" and drugs[0].nunique() > len(cells) / 2):
        return None
    measures = [
        column for measure in MEASURES for title, column in cells.items() if measure_named(str(title)) == measure
    ]
    if not (measures := measures or titled(cells, _VALUE_TITLES)):
        raise InputError(
            f"{table.name} has a row for each line and drug, but no column of responses such as AUC or LN_IC50. "
            "Give the fitted curves, or head the column with its measure."
        )
    column = next((column for column in measures if column.notna().any()), measures[0])
    drug = _one_spelling(to_text(drugs[0]))
    value = to_numbers(table.name, column.to_frame(), drug, delimiter=table.delimiter)[:, 0]
    for passed in titled(cells, ["passedstrprofiling"]):
        failed = to_text(passed).str.lower().isin(["false", "f", "0"]).to_numpy()
        value = np.where(failed, np.nan, value)
        if failed.any():
            notes.append(f"Left out {count(int(failed.sum()), 'curve')} of lines that failed STR profiling.")
    screens = [to_text(screen) for screen in titled(cells, _SCREEN_TITLES)]
    line, lost = _match([to_text(key) for key in keys], lines)
    rows = pd.DataFrame({"line": line, "drug": drug, "screen": "", "value": value})
    if screens:
        rows["screen"] = screens[0].str.cat(screens[1:], sep=" ") if screens[1:] else screens[0]
    measure = measure_named(str(column.name)) or measure_named(table.name)
    return _Responses(rows, measure, lost, _own_targets(cells, drug))


def _from_matrix(table: Table, lines: pd.DataFrame) -> _Responses:
    cells = table.cells
    is_text = np.array([_is_text(str(title), column) for title, column in cells.items()])
    # The first column may hold numbers that name lines, or a row counter.
    is_text[0] |= not is_text.any() or not to_text(cells.iloc[:, 0]).str.contains(r"[.,]").any()
    if is_text.all():
        raise InputError(
            f"{table.name} is no drug screen. Give a matrix of lines and drugs, or a table with columns such as "
            "CELL_LINE_NAME, DRUG_NAME and AUC."
        )
    labels = [to_text(column) for _, column in cells.iloc[:, is_text].items()]
    numbers = to_numbers(table.name, cells.iloc[:, ~is_text], labels[0], delimiter=table.delimiter)
    header = to_text(pd.Series(cells.columns[~is_text]))
    keys = max([[label] for label in labels], key=lambda keys: _match(keys, lines)[0].count())
    if _match([header], lines)[0].count() > _match(keys, lines)[0].count():
        drugs = to_text([*titled(cells.iloc[:, is_text], DRUG_TITLES), labels[0]][0])
        keys, numbers = [header], numbers.T
    else:
        drugs = header
    drugs = _one_spelling(drugs)
    _refuse_genes(table.name, drugs.tolist())
    if twice := keys[0][keys[0].duplicated() & (keys[0] != "")].unique().tolist():
        raise InputError(
            f"{table.name} has duplicate lines: {some(twice)}. Keep one row for each or, if a row is one curve, head "
            "the columns CELL_LINE_NAME, DRUG_NAME and AUC."
        )
    line, lost = _match(keys, lines)
    place, column = np.nonzero(~np.isnan(numbers))
    rows = pd.DataFrame(
        {"line": line.array[place], "drug": drugs.array[column], "screen": column, "value": numbers[place, column]}
    )
    measure = measure_named(str(cells.columns[0])) or measure_named(table.name)
    return _Responses(rows, measure, lost, _own_targets(cells, drugs) if keys[0] is header else {})


def _is_text(title: str, column: pd.Series) -> bool:
    if is_descriptive(title) or plain(title) in _LINE_TITLES:
        return True
    if pd.api.types.is_numeric_dtype(column):
        return False
    filled = [cell for cell in to_text(column.head(200)).tolist() if cell.lower() not in MISSING]
    return 2 * sum(map(is_word, filled)) > len(filled)


def _refuse_genes(file: str, names: list[str]) -> None:
    genes = [name for name in names[:200] if not name.isdecimal() and identify(name)[1] == Match.CURRENT]
    if len(genes) > max(5, len(names[:200]) / 2):
        raise InputError(
            f"{file} is given as a drug screen, and it is a table of genes ({some(genes, most=3)}). "
            "Give it as dependency or expression."
        )


def _one_spelling(drugs: pd.Series) -> pd.Series:
    """Names that differ only in case, spacing or a full stop are one drug, under the commonest."""
    spellings: dict[str, str] = {}
    names = {
        name: spellings.setdefault("".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip("."), name)
        for name in drugs.value_counts().index
    }
    return drugs.map(names | dict.fromkeys(["NA", "NaN"], "")).astype("str")


def _own_targets(cells: pd.DataFrame, drugs: pd.Series) -> dict[str, frozenset[str]]:
    columns = titled(cells, TARGET_TITLES)
    return target_genes(drugs, columns[0])[0] if columns else {}


def _match(keys: list[pd.Series], lines: pd.DataFrame) -> tuple[pd.Series, list[str]]:
    """Each row's line by the surest of its ids and names that fits one, and the names of those that fit none.

    A line is given out once. So T-T cannot take the responses of TT, which was found by its id.
    """
    rows = pd.concat(keys, axis=1, ignore_index=True)
    distinct = rows.drop_duplicates()
    found = pd.Series(index=distinct.index, dtype="str")
    for _, names in distinct.items():
        left = names[found.isna() & (names != "")].drop_duplicates()
        fits = pd.Series(find_lines(left, lines), left.tolist(), dtype="str").dropna()
        is_as_typed = (fits == fits.index) | (fits.map(lines["name"]) == fits.index)
        fits = fits[~fits.isin(found) & (is_as_typed | ~fits.duplicated(keep=False))]
        found = found.fillna(names.map(fits).astype("str"))
    lost = [next(filter(None, names), "") for names in distinct[found.isna()].to_numpy().tolist()]
    return rows.merge(distinct.assign(line=found), how="left")["line"].set_axis(rows.index), list(filter(None, lost))


def _one_for_each_drug(curves: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """The mean of a drug's screens. Their doses differ, so each is first shifted to agree with the largest."""
    values, repeated = {}, []
    for drug in curves.columns.unique(0):
        screens = curves[drug]
        if screens.shape[1] > 1:
            gaps = screens.sub(screens[screens.count().idxmax()], axis=0)
            screens = screens - gaps.mean().where(gaps.count() >= FEWEST_SHARED, 0)
            repeated.append(drug)
        values[drug] = screens.mean(axis=1)
    if repeated:
        notes.append(
            f"Screened more than once: {some(repeated, most=3)}. Each screen is shifted to agree with the drug's "
            "largest on the lines that they share, and a line gets the mean."
        )
    return pd.DataFrame(values)


def _learnable(file: str, values: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    few, flat = values.count() < FEWEST_LINES, values.nunique() < 2
    for left, reason in ((few, f"having fewer than {FEWEST_LINES} lines"), (flat & ~few, "one response in all lines")):
        if left.any():
            notes.append(f"Left out for {reason}: {some(list(values.columns[left]))}.")
    if (few | flat).all():
        raise InputError(f"{file} has no drug whose response varies over {FEWEST_LINES} or more lines with expression.")
    return values.loc[:, ~(few | flat)].dropna(how="all")
