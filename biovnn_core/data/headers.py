"""What a table's titles mean, and which of its rows are header, annotations and values."""

import re
from collections.abc import Iterable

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
STRANDS = ["unstranded", "first strand", "second strand"]
SAMPLE_TITLES = ["modelid", "depmapid", "sampleid", "sample", "samplename", "cellline", "line", "id", "name"]
CHROMOSOME = re.compile(r"(gene)?(chr|chrom|chromosome(scaffold)?|seq|contig)(names?)?|strand")
_DESCRIPTIVE = re.compile(
    r"(entrez|ncbi|hgnc)(gene)?(id)?|(gene|sample|model|depmap)(id|name|symbol)?|id|description|unnamed0"
    r"|(gene|transcript|exon|eff|effective)?(length|width)(bp|kb)?|(gene)?(percent(age)?)?gc(content|percent)?"
    r"|(gene|tx|transcript|chr|chrom)(start|end|stop)(bp)?|(start|end|stop)(bp|pos|position)|locus|tss"
    r"|isdefaultentry\w*"
)
_NAMES_TITLE = re.compile(r"(hugo|hgnc|ensembl|entrez)?(gene|probe|feature|sample)?s?(id|name|symbol)?(ref)?")


def plain(header: str) -> str:
    """A header in lower case, without spaces or punctuation."""
    return re.sub(r"[\W_]", "", header.lower())


def is_descriptive(title: str) -> bool:
    """Whether a column with this title describes its rows, though it may hold numbers."""
    name = plain(title)
    return bool(_DESCRIPTIVE.fullmatch(name) or CHROMOSOME.fullmatch(name) or title.lower().endswith(("_id", " id")))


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


def split_header(table: Table, cells: pd.DataFrame, *, annotated: int) -> tuple[pd.DataFrame, list[pd.Series]]:
    """The rows of values under the header that names their columns, and the annotations, each a whole row.

    ``annotated`` rows at the top are known to be annotations.
    """
    header = cells.columns.tolist()
    places, first_value = _annotation_rows(cells, annotated)
    remarks = [row for row in table.preamble if len(row) == len(header) and all(row) and re.match(r"[#!]\w", row[0])]
    rows = (
        [to_text(pd.Series(row, dtype=object)).tolist() for row in cells.iloc[places].to_numpy(object)]
        if places
        else []
    )
    if places:
        cells = cells.iloc[np.delete(np.arange(len(cells)), places)]
        # Any row of the unbroken run at the top may be the one that names the columns.
        top = 1 + sum(1 for order, place in enumerate(places) if order == place and place >= annotated)
        candidates, others = [header, *rows][:top], [header, *rows][top:]
        header, rows = _choose_header(candidates, first_value)
        cells, rows = cells.set_axis(header, axis="columns"), rows + others
    elif _is_data(header, cells, first_value):
        cells = _without_header(table.name, cells, first_value)
    return cells, [pd.Series(row, name=next(filter(None, row[:first_value]), "")) for row in remarks + rows]


def _annotation_rows(cells: pd.DataFrame, annotated: int) -> tuple[list[int], int]:
    """The rows before the first gene and after the last that hold words where others hold numbers.

    Also gives the place of the first column of values.
    """
    places = sorted({*range(len(cells))[:REACH], *range(len(cells))[-REACH:]})
    look = np.array(
        [to_text(column).tolist() for _, column in cells.iloc[:, :FIRST_COLUMNS].iloc[places].items()], object
    ).T
    words = np.vectorize(is_word)(look)
    numbers = ~words & np.vectorize(lambda cell: cell.lower() not in MISSING)(look)
    numbers[:, 0] = False
    measured = numbers.any(axis=1)
    columns = numbers.any(axis=0) & (numbers.sum(axis=0) >= words[measured].sum(axis=0))
    columns &= [not is_descriptive(title) for title in cells.columns[:FIRST_COLUMNS]]
    if not columns.any():
        return [], len(columns) - 1
    first_value = int(columns.argmax())
    genes = [row for row in range(annotated, len(look)) if any(_is_gene(cell) for cell in look[row, :first_value])]
    is_annotation = words[:, columns].sum(axis=1) > numbers[:, columns].sum(axis=1)
    # pandas puts the title of the genes on a row of its own.
    is_annotation |= ~measured & [bool(_NAMES_TITLE.fullmatch(plain(cell))) for cell in look[:, 0]]
    if genes:
        is_annotation[genes[0] : genes[-1] + 1] = False
    is_annotation[:annotated] = True
    return [places[row] for row in np.flatnonzero(is_annotation)], first_value


def _is_gene(name: str) -> bool:
    return identify(name)[1] == Match.CURRENT


def _choose_header(rows: list[Row], first_value: int) -> tuple[Row, list[Row]]:
    """The row whose names all differ, best under a title such as "gene", and the other rows."""
    measures = next((row for row in rows if any(plain(cell) in MEASURES for cell in row[first_value:])), None)
    rows = [row for row in rows if row is not measures]

    def merit(row: Row) -> tuple[bool, ...]:
        names, title = row[first_value:], plain(row[0])
        is_distinct = len(set(names)) == len(names) and all(names)
        return is_distinct, bool(title and _NAMES_TITLE.fullmatch(title)), not title

    header = max(rows, key=merit)
    others = [row for row in rows if row is not header]
    # Firehose gives each sample several columns, and says in a second row what they measure.
    if measures and len(set(measures[first_value:])) > 1:
        pairs = zip(header[first_value:], measures[first_value:], strict=True)
        header = header[:first_value] + [f"{name} {measure}" for name, measure in pairs]
    return header, others


def _is_data(header: Row, cells: pd.DataFrame, first_value: int) -> bool:
    """Whether the first row is a gene and its values: htseq-count and STAR write no header."""
    first = header[0]
    if not first_value or any(map(is_word, header[first_value:])) or _NAMES_TITLE.fullmatch(plain(first)):
        return False
    # Names of genes that HGNC lacks, such as 5S_rRNA, have digits or say RNA. Titles rarely do.
    is_like_gene = re.search(r"\d|RNA", first) and not re.fullmatch(r"(v|x|col|column|unnamed)?\d", plain(first))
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
