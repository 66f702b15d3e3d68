"""What a table's titles mean, and which of its rows are header, annotations and values."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import compress

import numpy as np
import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.io.numbers import MISSING, is_word, to_text
from biovnn_core.io.tables import Row, Table
from biovnn_core.reference.genes import Match, identify

# Annotation rows are looked for this far from the top and the bottom, in the first columns.
REACH = 200
FIRST_COLUMNS = 40
# All of these are spelt as `plain` spells them. The measures are in order, the most comparable first.
MEASURES = [
    *("tpmunstranded", "tpm", "abundance", "scaledestimate", "fpkmunstranded", "fpkm", "rpkm", "cpm"),
    *("normalizedcount", "unstranded", "expectedcount", "estcounts", "numreads", "rawcount", "rawcounts"),
    *("readcount", "count", "counts", "reads", "expression", "value"),
]
# A gene where the genes are columns, and their GC content where they are rows.
GC = "GC"
STRANDS = ["unstranded", "first strand", "second strand"]
SAMPLE_TITLES = ["modelid", "depmapid", "sampleid", "sample", "samplename", "cellline", "line", "id", "name"]
CHROMOSOME = re.compile(r"(gene)?(chr|chrom|chromosome(scaffold)?|seq|contig)(names?)?|(gene)?strand")
_DESCRIPTIVE = re.compile(
    r"(entrez|ncbi|hgnc)(gene)?(id)?|(gene|sample|model|depmap)(id|name|symbol)?|id|description|unnamed0"
    r"|(gene|transcript|exon|eff|effective)?(length|width)(bp|kb)?|(gene)?(percent(age)?)?gc(content|percent)?"
    r"|(gene|tx|transcript|chr|chrom)(start|end|stop)(bp)?|(start|end|stop)(bp|pos|position)|locus|tss"
    r"|copies|(n|num)exons|isdefaultentry\w*"
)
_DESCRIPTIVE_END = re.compile(r"[_ ](id|chr|chrom|chromosome)$", re.I)
_NUMBERED_TITLE = re.compile(r"^(v|x|col|column|unnamed)?\d$|gene|symbol|name|probe|id$")
_NAMES_TITLE = re.compile(r"(hugo|hgnc|ensembl|entrez)?(gene|probe|feature|sample)?s?(id|name|symbol)?(ref)?")


def plain(header: str) -> str:
    """A header in lower case, without spaces or punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", header).lower())


def is_descriptive(title: str) -> bool:
    """Whether a column with this title describes its rows, though it may hold numbers."""
    if title.upper() == GC:
        return False
    name = plain(title)
    return bool(_DESCRIPTIVE.fullmatch(name) or CHROMOSOME.fullmatch(name) or _DESCRIPTIVE_END.search(title))


def annotation_table(annotations: Iterable[pd.Series], samples: list[str]) -> pd.DataFrame:
    """Named lists with a cell for each sample, as one table of text with a title of its own for each column."""
    table: dict[str, np.ndarray] = {}
    for cells in annotations:
        title = str(cells.name).lstrip("#!").removeprefix("Sample_") or "annotation"
        text = to_text(cells.astype("str").str.removesuffix(".0") if cells.dtype == np.float32 else cells)
        text = text.mask(text.isin(["", "NA", "NaN", "N/A", "#N/A"]))
        # GEO writes "tissue: liver" under one title for everything.
        pairs = text.str.extract(r"(.+?): (.*)")
        if title.startswith("characteristics") and pairs[0].nunique() == 1:
            title, text = pairs[0].dropna().iloc[0], pairs[1]
        if text.notna().any():
            table[f"{title} {len(table) + 1}" if title in table else title] = text.to_numpy()
    return pd.DataFrame(table, pd.Index(samples, dtype="str"), dtype="str")


def split_header(table: Table, cells: pd.DataFrame, *, annotated: int) -> tuple[pd.DataFrame, list[Row]]:
    """The rows of values under the header that names their columns, and the rows of annotations.

    ``annotated`` rows at the top are known to be annotations.
    """
    header = cells.columns.tolist()
    places, is_value = _annotation_rows(cells, annotated)
    remarks = [row for row in table.preamble if len(row) == len(header) and all(row) and re.match(r"[#!]\w", row[0])]
    if not places:
        first_value = int(is_value.argmax())
        is_data = _is_data(header, cells, first_value)
        return _without_header(table.name, cells, first_value) if is_data else cells, remarks
    rows = [header, *(to_text(pd.Series(row)).tolist() for row in cells.iloc[places].to_numpy(object))]
    # Any row of the unbroken run at the top may be the one that names the columns.
    top = 1 if annotated else 1 + sum(order == place for order, place in enumerate(places))
    header, others = _choose_header(rows[:top], is_value)
    values = cells.iloc[np.delete(np.arange(len(cells)), places)]
    return values.set_axis(header, axis="columns"), remarks + others + rows[top:]


def _annotation_rows(cells: pd.DataFrame, annotated: int) -> tuple[list[int], np.ndarray]:
    """The places of the rows that annotate, and which columns hold values.

    Such rows hold words where others hold numbers, and lie before the first gene or after the last.
    """
    places = sorted({*range(len(cells))[:REACH], *range(len(cells))[-REACH:]})
    corner = cells.iloc[:, :FIRST_COLUMNS].iloc[places]
    look = np.array([to_text(column).tolist() for _, column in corner.items()], object).T
    words = np.vectorize(is_word)(look)
    numbers = ~words & np.vectorize(lambda cell: cell.lower() not in MISSING)(look)
    numbers[:, 0] = False
    has_numbers = numbers.any(axis=1)
    is_value = numbers.any(axis=0) & (numbers.sum(axis=0) >= words[has_numbers].sum(axis=0))
    is_value &= [not is_descriptive(title) for title in corner.columns]
    is_annotation = words[:, is_value].sum(axis=1) > numbers[:, is_value].sum(axis=1)
    if genes := [row for row in range(annotated, len(look)) if any(map(_is_gene, look[row, ~is_value]))]:
        # The row with the genes' title may name the samples by numbers, or not at all.
        is_annotation[: genes[0]] |= np.array([_is_names_title(cell) for cell in look[: genes[0], 0]], bool)
        is_annotation[genes[0] : genes[-1] + 1] = False
    is_annotation[:annotated] = True
    is_value = np.pad(is_value, (0, cells.shape[1] - len(is_value)), constant_values=True)
    return [places[row] for row in np.flatnonzero(is_annotation)], is_value


def _is_names_title(cell: str) -> bool:
    return len(cell) > 1 and _NAMES_TITLE.fullmatch(plain(cell) or "?") is not None


def _is_gene(name: str) -> bool:
    return identify(name)[1] == Match.CURRENT


def _choose_header(rows: list[Row], is_value: np.ndarray) -> tuple[Row, list[Row]]:
    """The row whose names all differ, best beside a title such as "gene" or else beside a blank; and the others."""

    def merit(row: Row) -> tuple[bool, ...]:
        names = list(compress(row, is_value))
        is_distinct = len(set(names)) == len(names) and all(names)
        return is_distinct, any(map(_is_names_title, compress(row, ~is_value))), not row[0]

    # Firehose says in a second row what each column measures, and may give a sample several.
    measures = next((row for row in rows[1:] if any(plain(cell) in MEASURES for cell in compress(row, is_value))), [])
    header = max((row for row in rows if row is not measures), key=merit)
    others = [row for row in rows if row is not header and row is not measures]
    if len(set(compress(measures, is_value))) > 1:
        header = [header[0], *map(" ".join, zip(header[1:], measures[1:], strict=True))]
    return header, others


def _is_data(header: Row, cells: pd.DataFrame, first_value: int) -> bool:
    """Whether the first row is a gene and its values: htseq-count and STAR write no header."""
    first = header[0]
    if not first_value or any(map(is_word, header[first_value:])) or _NAMES_TITLE.fullmatch(plain(first)):
        return False
    # Names of genes that HGNC lacks, such as 5S_rRNA, have digits or say RNA. Titles rarely do.
    is_like_gene = re.search(r"\d|RNA", first) and not _NUMBERED_TITLE.search(plain(first))
    is_counted = first == "N_unmapped" or str(cells.iat[-1, 0]).startswith("__")
    return bool(is_like_gene) or is_counted or _is_gene(first)


def _without_header(name: str, cells: pd.DataFrame, first_value: int) -> pd.DataFrame:
    rows = pd.DataFrame([cells.columns.tolist(), *cells.to_numpy()])
    values = rows.iloc[:, first_value:]
    if values.shape[1] > 1 and not _are_strands(rows[0], values):
        raise InputError(f"{name} has no header. Add a first row that names the samples.")
    return rows.set_axis([""] * first_value + (STRANDS if values.shape[1] > 1 else ["value"]), axis="columns")


def _are_strands(names: pd.Series, values: pd.DataFrame) -> bool:
    """STAR counts each gene's reads on both strands, then on each. Unmapped reads are the same in all three."""
    if values.shape[1] != len(STRANDS):
        return False
    both, first, second = values.apply(pd.to_numeric, errors="coerce").to_numpy(float).T
    if names[0] == "N_unmapped":
        return bool(both[0] == first[0] == second[0])
    return bool(both.any() and np.isclose(first + second, both, rtol=0.05)[both > 0].mean() > 0.7)
