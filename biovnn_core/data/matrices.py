"""A table in any layout as samples by approved genes, with a report of how it was read."""

from collections import Counter
from itertools import compress, takewhile

import numpy as np
import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.data import gene_lists
from biovnn_core.data.gene_lists import Found, count_known, evidence, is_counter, some_of
from biovnn_core.data.grids import Data, Grid, check_shape, read_grid
from biovnn_core.data.headers import annotation_table, plain
from biovnn_core.data.long_tables import refuse_repeats, widen
from biovnn_core.data.read_reports import ReadReport, some
from biovnn_core.data.sample_lists import samples_in_columns, samples_in_rows
from biovnn_core.reference.genes import Match, date_candidates, identify

MIN_KNOWN_SHARE = 0.1
MAX_ANNOTATIONS = 100


def repeated(names: list[str]) -> list[str]:
    """The names that occur more than once."""
    return [name for name, count in Counter(names).items() if count > 1]


def read_matrix(source: Data) -> tuple[pd.DataFrame, ReadReport]:
    """Read samples by approved genes as float32, with NaN for blanks."""
    return read_annotated_matrix(source)[:2]


def read_annotated_matrix(source: Data) -> tuple[pd.DataFrame, ReadReport, pd.DataFrame]:
    """:func:`read_matrix`, and then what the table says about its samples, as text by sample."""
    grid = widen(read_grid(source))
    notes = list(grid.notes)
    names, found, gene_column = _find_genes(grid)
    samples = samples_in_rows(grid, notes) if gene_column is None else samples_in_columns(grid, gene_column, notes)
    check_shape(grid.name, len(samples.names), len(names))
    traits = _numeric_annotations(names, found)
    about = annotation_table(
        [*samples.annotations, *(pd.Series(samples.numbers[:, place], name=names[place]) for place in traits)],
        samples.names,
    )
    found = [(None, Match.NONE) if place in traits else one for place, one in enumerate(found)]
    unknown = [name for place, name in enumerate(names) if found[place][0] is None and place not in traits]
    genes, numbers, duplicated = _one_column_a_gene(samples.numbers, found)
    kept = _real_samples(grid.name, samples.names, numbers, notes)
    values = pd.DataFrame(numbers, about.index, pd.Index(genes, dtype="str"), copy=False)
    if not kept.all():
        values, about = values[kept], about[kept]
    if not about.empty:
        notes.append(f"Read as annotations of the samples, not as values: {some(list(about), most=10)}.")
    notes += [
        f"{name} is a date that a spreadsheet made of {' or '.join(candidates)}; retype it to have it read."
        for name in dict.fromkeys(unknown)
        if (candidates := date_candidates(name))
    ]
    renamed = {
        name: symbol
        for name, (symbol, _) in zip(names, found, strict=True)
        if symbol and name.partition(" (")[0] != symbol
    }
    orientation = "genes in columns" if gene_column is None else "genes in rows"
    blanks = int(np.count_nonzero(np.isnan(values.to_numpy())))
    report = ReadReport(grid.name, orientation, len(values), len(genes), renamed, unknown, duplicated, blanks, notes)
    return values, report, about


def _find_genes(grid: Grid) -> tuple[list[str], Found, pd.Series | None]:
    """The names along the side that lists genes, what they stand for, and their column unless they are the header."""
    looks = [some_of(cells) for cells in grid.labels]
    for names in (some_of(grid.columns), *looks):
        gene_lists.refuse_other_species(grid.name, names)
    for names in (some_of(grid.columns), next((look for look in looks if not "".join(look).isdecimal()), [])):
        gene_lists.refuse_transcripts(grid.name, names)
    check_shape(grid.name, *sorted(grid.numbers.shape))
    listed = {
        place: cells.tolist()
        for place, cells in enumerate(grid.labels)
        if gene_lists.may_be_genes(cells, is_first=place == 0)
    }
    sides = {place: (names, list(map(identify, names))) for place, names in listed.items()}
    best = max(sides, key=lambda place: count_known(sides[place][1]), default=None)
    usable, column = [(grid.columns, list(map(identify, grid.columns)))], None
    if best is not None and evidence(*sides[best]) > evidence(*usable[0]):
        column, least = grid.labels[best], count_known(sides[best][1]) / 2
        usable = [sides.pop(best), *(side for side in sides.values() if count_known(side[1]) > least)]
    names, found = gene_lists.best_names(usable)
    known = np.array([symbol is not None for symbol, _ in found])
    is_list = known.sum() >= min(2, len(names)) and gene_lists.known_share(found) >= MIN_KNOWN_SHARE
    if not is_list or count_known(found) < 1 or is_counter(names):
        raise InputError(
            f"{grid.name} has too few known genes: neither its header ({some(grid.columns, most=3)}) nor its "
            f"first column ({some(grid.labels[0].tolist(), most=3)}) lists human genes. "
            "Name the genes by HGNC symbol, Entrez id or Ensembl gene id."
        )
    gene_lists.refuse_mouse_case(grid.name, usable)
    refuse_repeats(
        grid.name, pd.Series(names)[known], [] if column is None else [cells[known] for cells in grid.labels]
    )
    return names, found, column


def _numeric_annotations(names: list[str], found: Found) -> list[int]:
    """The places of plain words, such as age or purity, before the first gene and after the last."""

    def is_no_gene(place: int) -> bool:
        # A gene was once called SEX, so only a current name ends the search.
        return found[place][1] == Match.NONE or (found[place][1] != Match.CURRENT and not names[place].isupper())

    edges = {*takewhile(is_no_gene, range(len(names))), *takewhile(is_no_gene, reversed(range(len(names))))}
    words = [place for place in sorted(edges) if names[place][1:3].islower() and names[place][:3].isalpha()]
    words = [place for place in words if plain(names[place]) not in ("total", "sum")]
    # Where the genes are in small letters too, nothing tells the words from them.
    are_apart = sum(name[1:3].islower() for name in names) < len(words) + len(names) / 10
    return words if are_apart and len(words) <= MAX_ANNOTATIONS and len(edges) < len(names) else []


def _one_column_a_gene(numbers: np.ndarray, found: Found) -> tuple[list[str], np.ndarray, list[str]]:
    """Keep a gene's most surely named columns, and of those each sample's highest value.

    Unlike a sum or a mean, the highest value is the same one in any unit.
    """
    named = pd.DataFrame(found, columns=["gene", "match"]).dropna()
    genes, twice = named["gene"], named["gene"].duplicated()
    if len(named) == len(found) and not twice.any():
        return genes.tolist(), numbers, []
    surest = named["gene"][named["match"] == named.groupby("gene")["match"].transform("min")]
    distinct, first, further = pd.Index(genes[~twice]), surest[~surest.duplicated()], surest[surest.duplicated()]
    merged = numbers.T[first.index[pd.Index(first).get_indexer(distinct)]]
    np.fmax.at(merged, distinct.get_indexer(further), numbers.T[further.index])
    return distinct.tolist(), merged.T, distinct[distinct.isin(genes[twice])].tolist()


def _real_samples(file: str, samples: list[str], numbers: np.ndarray, notes: list[str]) -> np.ndarray:
    """Which samples have values and are no total. Each of them must have a name of its own."""
    kept = ~np.isnan(numbers).all(axis=1)
    if not kept.any():
        raise InputError(f"{file} has no values: every cell of its genes is empty. Export it again.")
    if empty := [name for name in compress(samples, ~kept) if name]:
        notes.append(f"Left out for having no values: {some(empty)}.")
    is_total = len(samples) > 2 and plain(samples[-1]) in ("total", "sum")
    if is_total and np.allclose(np.nansum(numbers[:-1], axis=0), numbers[-1], rtol=1e-3, atol=0.01):
        notes.append(f"Left out {samples[-1]}, which is the sum of the samples.")
        kept[-1] = False
    names = list(compress(samples, kept))
    if "" in names:
        raise InputError(f"{file}: sample number {names.index('') + 1} has values and no name. Name it.")
    if twice := repeated(names):
        raise InputError(f"{file} has duplicate sample names: {some(twice)}. Give each sample a name of its own.")
    return kept
