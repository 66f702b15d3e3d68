"""Mutations, copy number and traits, read and matched to the samples that have expression."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np
import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.data.copy_number import read_copy_number
from biovnn_core.data.features import COPY_NUMBER, MUTATION, TRAIT, Measurements
from biovnn_core.data.lines import find_lines
from biovnn_core.data.mutations import read_mutations
from biovnn_core.data.read_reports import count, some
from biovnn_core.data.traits import read_traits
from biovnn_core.io.sources import Source, name_of

type Table = Source | pd.DataFrame
READERS: dict[str, Callable[[Table], tuple[pd.DataFrame, list[str]]]] = {
    MUTATION: read_mutations,
    COPY_NUMBER: read_copy_number,
    TRAIT: read_traits,
}
# A patient, then the type of sample, where 10 and above are normal tissue, and its vial. DNA and RNA differ after that.
_BARCODE = re.compile(r"(TCGA[-._]\w\w[-._]\w{4})(?:[-._](\d\d)([A-Z])?(?:[-._].*)?)?", re.I)
_FIRST_NORMAL = "10"


def read_genotype(
    samples: pd.Index | pd.DataFrame,
    *,
    mutations: Table | Sequence[Table] | None = (),
    copy_number: Table | None = None,
    traits: Table | None = None,
) -> tuple[Measurements, list[str]]:
    """Read genotype for some samples, from paths, uploads or DataFrames.

    Parameters
    ----------
    samples
        Their ids, or their metadata indexed by id, whose names are then matched too.
    mutations
        MAFs, lists of sample, gene and protein change, or 0/1 matrices. A gene is mutated if any of them says so.
    copy_number
        A matrix of samples and genes, on any of the usual scales.
    traits
        A row for each sample, with columns such as MSI.

    Returns
    -------
    dict, list
        For each kind that was given, a float32 table with a row for each of ``samples``, in their order, and NaN for
        what was not measured: mutations as 0 or 1, copy number as a log2 ratio. Then how the files were read.

    >>> genotype, notes = read_genotype(expression.index, mutations=["tumours.maf"], traits="msi.csv")
    """
    lines = samples if isinstance(samples, pd.DataFrame) else pd.DataFrame({"name": samples}, index=samples)
    if "name" not in lines:
        lines = lines.assign(name=lines.index)
    genotype, notes = {}, []
    for kind, given in {MUTATION: mutations, COPY_NUMBER: copy_number, TRAIT: traits}.items():
        tables = []
        for source in as_list(given):
            values, read = READERS[kind](source)
            notes += read
            file = "The table" if isinstance(source, pd.DataFrame) else name_of(source)
            tables.append(match_rows(file, values, lines, notes))
        if tables:
            genotype[kind] = reduce(_either, tables)
        if len(tables) > 1:
            notes.append(f"Joined {len(tables)} files of mutations: a gene is mutated if any of them says so.")
    return genotype, notes


def as_list(given: Table | Sequence[Table] | None) -> list[Table]:
    """No table, one or several, as a list."""
    if given is None:
        return []
    return [given] if isinstance(given, Source | pd.DataFrame) else list(given)


def _either(one: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    one, other = one.align(other, axis="columns")
    return pd.DataFrame(np.fmax(one.to_numpy(np.float32), other.to_numpy(np.float32)), one.index, one.columns)


def match_rows(file: str, values: pd.DataFrame, lines: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """A row for each line. Of several rows that fit one line, only one under its very id is taken."""
    found = pd.Series(find_lines(values.index, lines), values.index, dtype="str")
    found = found[(found == found.index) | (found.notna() & ~found.duplicated(keep=False))]
    rows = dict(zip(found, found.index, strict=True))
    rows |= _by_barcode(values.index.difference(found.index), lines.index.difference(found))
    if not rows:
        raise InputError(
            f"{file} names none of the samples: it has {some(list(values.index), most=2)}, and the expression has "
            f"{some(list(lines.index), most=2)}. Name the samples alike in both."
        )
    note = f"{file} covers {len(rows):,} of the {count(len(lines), 'sample')} with expression."
    if lacking := [line for line in lines.index if line not in rows]:
        note += f" The others count as not measured: {some(lacking, most=3)}."
    notes.append(note)
    if renamed := [f"{name} → {line}" for line, name in rows.items() if name != line]:
        notes.append(f"Matched {len(renamed):,} by another spelling or name: {some(renamed, most=3)}.")
    if extra := list(values.index.difference(list(rows.values()))):
        notes.append(f"Left out for fitting no one sample with expression: {some(extra, most=3)}.")
    matched = values.reindex([rows.get(line) for line in lines.index]).set_axis(lines.index)
    return matched.sort_index(axis="columns")


def _by_barcode(names: pd.Index, ids: pd.Index) -> dict[str, str]:
    """For TCGA's barcodes among ``ids``, the one among ``names`` that is the same tumour, where only one can be."""
    patients: dict[str, tuple[list[tuple[str, str, str]], ...]] = defaultdict(lambda: ([], []))
    for side, barcodes in enumerate((ids, names)):
        for barcode in barcodes:
            if (parts := _BARCODE.fullmatch(barcode)) and (parts[2] or "") < _FIRST_NORMAL:
                patient = re.sub(r"[._]", "-", parts[1].upper())
                patients[patient][side].append((barcode, parts[2] or "", (parts[3] or "").upper()))
    rows = {}
    for wanted, offered in patients.values():
        are_one_tumour = len({tumour for _, tumour, _ in wanted}) == 1
        for barcode, tumour, vial in wanted:
            fits = [one for one in offered if one[1] == tumour or not tumour or (not one[1] and are_one_tumour)]
            fits = [one for one in fits if one[1:] == (tumour, vial)] or fits
            if len(fits) == 1:
                rows[barcode] = fits[0][0]
    return rows
