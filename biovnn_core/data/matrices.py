"""A table in either orientation as samples by approved genes, with a report of how it was read."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.data.grids import Grid, check_shape, plain, read_grid
from biovnn_core.io.sources import COMPRESSED, Source
from biovnn_core.reference.genes import Match, date_candidates, identify

# Whole GENCODE files have about 70% known genes.
MIN_KNOWN_SHARE = 0.1
# The columns of one sample's results, the most comparable first.
MEASURES = ["tpmunstranded", "tpm", "fpkmunstranded", "fpkm", "rpkm", "unstranded", "count", "counts", "value"]
_MEASURE = re.compile(r"tpm|pkm|count|strand|value|coverage|reads|length")
SAMPLE_HEADERS = ["modelid", "depmapid", "sampleid", "sample", "samplename", "cellline", "line", "id", "name"]
_OTHER_SPECIES = re.compile(r"ENS[A-Z]{3}[GT]\d{6}|\w+\dRik$|Gm\d{3,}$")
_TRANSCRIPT = re.compile(r"ENST\d{6}|[NX][MR]_\d{5}|uc\d{3}[a-z]{3}")

Found = list[tuple[str | None, Match]]


@dataclass(frozen=True)
class ReadReport:
    """What was read from one file.

    Attributes
    ----------
    file, orientation
        The file's name, and ``"genes in rows"`` or ``"genes in columns"``.
    samples, genes, blank_cells
        Counts in the table that came out.
    renamed
        The approved symbol of each name that was a previous symbol, an alias, an id or a date.
    unknown
        Names that were left out because they match no gene, or several.
    duplicated
        Genes that the file holds more than once.
    notes
        Anything else that was decided, as sentences.
    """

    file: str
    orientation: str
    samples: int
    genes: int
    renamed: dict[str, str] = field(default_factory=dict)
    unknown: list[str] = field(default_factory=list)
    duplicated: list[str] = field(default_factory=list)
    blank_cells: int = 0
    notes: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        """The report as plain sentences."""
        size = f"{_count(self.samples, 'sample')} and {_count(self.genes, 'gene')}"
        lines = [f"{self.file}: {size}, {self.orientation}."]
        if self.renamed:
            pairs = [f"{name} → {symbol}" for name, symbol in self.renamed.items()]
            lines.append(f"Mapped {_count(len(pairs), 'name')} to approved symbols: {some(pairs, most=3)}.")
        if self.unknown:
            lines.append(f"Left out {_count(len(self.unknown), 'unknown name')}: {some(self.unknown)}.")
        if self.duplicated:
            lines.append(
                f"Found {_count(len(self.duplicated), 'gene')} more than once: {some(self.duplicated)}. "
                "The current name outranks an older one, and then the highest value counts."
            )
        if self.blank_cells:
            lines.append(f"Read {_count(self.blank_cells, 'blank cell')} as missing, not as zero.")
        return lines + self.notes


def some(names: list[str], *, most: int = 5) -> str:
    """The first few names, for a sentence."""
    shown = ", ".join(name[:60] or "(blank)" for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def repeated(names: list[str]) -> list[str]:
    """The names that occur more than once."""
    return [name for name, count in Counter(names).items() if count > 1]


def read_matrix(source: Source | pd.DataFrame) -> tuple[pd.DataFrame, ReadReport]:
    """Read samples by approved genes as float32, with NaN for blanks."""
    grid = read_grid(source)
    notes = list(grid.notes)
    across = [identify(name) for name in grid.columns]
    sides = [(cells, [identify(name) for name in cells]) for _, cells in grid.labels if _may_be_genes(cells)]
    sides.sort(key=lambda side: -_known(side[1]))
    for names in (grid.columns, *(cells for _, cells in grid.labels)):
        _refuse_other_species(grid.name, _spread(names))
    for names in (grid.columns, next((cells for _, cells in grid.labels if not _is_counter(cells)), [])):
        _refuse_transcripts(grid.name, _spread(names))
    in_rows = bool(sides) and _evidence(*sides[0]) > _evidence(grid.columns, across)
    if in_rows:
        names, found = _best_names(sides)
        samples, numbers = _sample_columns(grid, notes, genes=sides[0][0])
    else:
        names, found = grid.columns, across
        samples, numbers = _sample_rows(grid, notes)
    unknown = [name for name, (symbol, _) in zip(names, found, strict=True) if symbol is None]
    known = len(names) - len(unknown)
    is_list = known >= max(min(2, len(names)), MIN_KNOWN_SHARE * len(names)) and _known(found) >= 1
    if not is_list or _is_counter(names):
        raise InputError(
            f"{grid.name} has too few known genes: neither its header ({some(grid.columns, most=3)}) nor its "
            f"first column ({some(grid.labels[0][1], most=3)}) lists human genes. "
            "Name the genes by HGNC symbol, Entrez id or Ensembl gene id."
        )
    check_shape(grid.name, len(samples), len(names))
    genes, numbers, duplicated = _one_column_a_gene(numbers, found)
    samples, numbers = _check_samples(grid.name, samples, numbers, notes)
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
    orientation = "genes in rows" if in_rows else "genes in columns"
    blanks = int(np.count_nonzero(np.isnan(numbers)))
    report = ReadReport(grid.name, orientation, len(samples), len(genes), renamed, unknown, duplicated, blanks, notes)
    return pd.DataFrame(numbers, pd.Index(samples, dtype="str"), pd.Index(genes, dtype="str"), copy=False), report


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _is_counter(names: list[str]) -> bool:
    """Whether these are numbers with hardly a gap, which pass for Entrez ids and are not."""
    if not all(name.isdecimal() and len(name) < 10 for name in names):
        return False
    numbers = {int(name) for name in names} or {0}
    return max(numbers) - min(numbers) < 1.2 * len(numbers) and (len(numbers) > 1 or max(numbers) < 2)


def _spread(names: list[str]) -> list[str]:
    """Enough of the names to tell their kind."""
    return names[:: max(1, len(names) // 1000)]


def _may_be_genes(names: list[str]) -> bool:
    return not _is_counter(names) and any(identify(name)[0] for name in _spread(names))


def _known(found: Found) -> float:
    """The number of genes named. Aliases count little: S1 to S30 are aliases, and names of samples."""
    matches = dict(found)
    return sum(0.1 if match == Match.ALIAS else 1 for symbol, match in matches.items() if symbol)


def _evidence(names: list[str], found: Found) -> float:
    """How strongly a side looks like genes. Samples called C1 or 786 match a few, but rarely all."""
    # Most small numbers are Entrez ids, so their count proves little.
    telling = [one for name, one in zip(names, found, strict=True) if len(name) > 4 or not name.isdecimal()]
    known = min(_known(found), _known(telling) + 3)
    share = sum(symbol is not None for symbol, _ in found) / max(1, len(names))
    return 0 if _is_counter(names) else known * share**2


def _best_names(sides: list[tuple[list[str], Found]]) -> tuple[list[str], Found]:
    """Each row's surest name, among the columns that list genes: many files have ids beside symbols."""
    usable = [side for side in sides if _known(side[1]) > _known(sides[0][1]) / 2]
    rows = zip(*(zip(names, found, strict=True) for names, found in usable), strict=True)
    best = [min(row, key=lambda option: option[1][1]) for row in rows] if len(usable) > 1 else None
    return ([name for name, _ in best], [found for _, found in best]) if best else usable[0]


def _refuse_other_species(file: str, names: list[str]) -> None:
    found = [name for name in names if _OTHER_SPECIES.match(name)]
    if len(found) > 0.02 * len(names) and (len(found) > 10 or found[0].startswith("ENS")):
        species = "another species'" if re.match(r"ENS(?!MUS)", found[0]) else "mouse"
        raise InputError(
            f"{file} has {species} genes, such as {found[0]}. Models here are human: "
            "map the genes to their human orthologues, and remove the rest."
        )


def _refuse_transcripts(file: str, names: list[str]) -> None:
    found = [name for name in names if _TRANSCRIPT.match(name)]
    if len(found) > len(names) / 2:
        raise InputError(
            f"{file} has transcript ids, such as {found[0]}. Give gene-level values: "
            "sum each gene's transcripts (tximport does), or use RSEM's genes.results."
        )


def _sample_columns(grid: Grid, notes: list[str], *, genes: list[str]) -> tuple[list[str], np.ndarray]:
    headers = [plain(name) for name in grid.columns]
    measure = next((headers.index(name) for name in MEASURES if headers.count(name) == 1), None)
    if measure is None or not all(map(_MEASURE.search, headers)):
        _note_text_columns([title for title, cells in grid.labels if cells is not genes], notes)
        return grid.columns, grid.numbers.T
    if len(headers) > 1:
        notes.append(f"Used the column {grid.columns[measure]}.")
    endings = r"(\.(rsem|genes|results|rna_seq|augmented_star_gene_counts|csv|tsv|txt|tab|sf|xlsx|parquet))+$"
    sample = re.sub(endings, "", re.sub(COMPRESSED, "", grid.name, flags=re.I), flags=re.I)
    return [sample or grid.name], grid.numbers[:, [measure]].T


def _sample_rows(grid: Grid, notes: list[str]) -> tuple[list[str], np.ndarray]:
    columns = {plain(title): cells for title, cells in reversed(grid.labels)}
    title, samples = grid.labels[0]
    if "modelid" in columns or (_is_counter(samples) and plain(title) in ("", "unnamed0", "index")):
        samples = next((columns[name] for name in SAMPLE_HEADERS if name in columns), samples)
    default = columns.get("isdefaultentryformodel") or columns.get("isdefaultentry")
    if default is None:
        _note_text_columns([title for title, cells in grid.labels if cells is not samples], notes)
        return samples, grid.numbers
    kept = [cell.lower() in ("yes", "true") for cell in default]
    if not all(kept):
        notes.append(f"Left out {_count(kept.count(False), 'row')} that DepMap does not mark as a line's default.")
    return list(compress(samples, kept)), grid.numbers[kept]


def _note_text_columns(titles: list[str], notes: list[str]) -> None:
    if any(titles):
        notes.append(f"Read as descriptions, not as values: {some(list(filter(None, titles)))}.")


def _one_column_a_gene(numbers: np.ndarray, found: Found) -> tuple[list[str], np.ndarray, list[str]]:
    """Keep a gene's most surely named columns, and of those each sample's highest value.

    Unlike a sum or a mean, the highest value is the same one in any unit.
    """
    named = pd.DataFrame(found, columns=["gene", "match"]).dropna()
    genes, twice = named["gene"], named["gene"].duplicated()
    if len(named) == len(found) and not twice.any():
        return genes.tolist(), numbers, []
    surest = named["gene"][named["match"] == named.groupby("gene")["match"].transform("min")]
    merged = pd.DataFrame(numbers.T[surest.index]).groupby(surest.to_numpy()).max().loc[genes[~twice]]
    return merged.index.tolist(), merged.to_numpy(copy=True).T, genes[~twice & genes.isin(genes[twice])].tolist()


def _check_samples(
    file: str, samples: list[str], numbers: np.ndarray, notes: list[str]
) -> tuple[list[str], np.ndarray]:
    is_total = len(samples) > 2 and plain(samples[-1]) in ("total", "sum")
    if is_total and np.allclose(np.nansum(numbers[:-1], axis=0), numbers[-1], rtol=1e-3, atol=0.01):
        notes.append(f"Left out {samples[-1]}, which is the sum of the samples.")
        samples, numbers = samples[:-1], numbers[:-1]
    measured = ~np.isnan(numbers).all(axis=1)
    if not measured.any():
        raise InputError(f"{file} has no values: every cell of its genes is empty. Export it again.")
    if not measured.all():
        if names := [name for name in compress(samples, ~measured) if name]:
            notes.append(f"Left out for having no values: {some(names)}.")
        samples, numbers = list(compress(samples, measured)), numbers[measured]
    if "" in samples:
        raise InputError(f"{file}: sample number {samples.index('') + 1} has values and no name. Name it.")
    if twice := repeated(samples):
        raise InputError(f"{file} has duplicate sample names: {some(twice)}. Give each sample a name of its own.")
    return samples, numbers
