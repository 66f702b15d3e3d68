"""Mutations from a MAF, a list or a matrix, as samples by genes with 1 for mutated."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.data import variants
from biovnn_core.data.gene_lists import refuse_mouse_case, refuse_other_species
from biovnn_core.data.headers import plain
from biovnn_core.data.matrices import read_matrix
from biovnn_core.data.plausibility import refuse_as_mutations
from biovnn_core.data.read_reports import count, some
from biovnn_core.io.numbers import MISSING, to_text
from biovnn_core.io.sources import Source, name_of
from biovnn_core.io.tables import open_table
from biovnn_core.reference.genes import approved, identify, protein_coding

# The titles of a list's columns, best first, as `plain` spells them.
SAMPLE_TITLES = [
    *("modelid", "depmapid", "tumorsamplebarcode", "sampleid", "sample", "samplename", "samplebarcode", "cellline"),
    *("celllinename", "line", "modelname", "model", "tumor", "tumour", "patientid", "patient", "caseid", "case", "id"),
]
GENE_TITLES = ["hugosymbol", "genesymbol", "symbol", "hgncsymbol", "genename", "gene", "genes", "geneid"]
# A list of the whole exome names this many genes, or names few known cancer genes among the rest.
EXOME_GENES, FEWEST_EXOME_GENES, PANEL_SHARE = 2000, 50, 0.06
WILD_TYPE = ["wt", "wildtype", "wild type", "wild-type"]


def read_mutations(source: Source | pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Samples × approved genes as 0, 1 or NaN, and how the file was read."""
    if isinstance(source, pd.DataFrame):
        file, cells = "The table", source.reset_index(allow_duplicates=True) if source.index.name else source
    else:
        titles = {*SAMPLE_TITLES, *GENE_TITLES}
        file, cells = name_of(source), open_table(source, is_text=lambda title: plain(title) in titles).cells
    if (changes := _changes(file, cells)) is not None:
        return _from_list(file, changes)
    del cells
    values, report = read_matrix(source)
    refuse_as_mutations(values, file)
    notes = report.lines()
    # In DepMap's damaging matrix a 1 for an oncogene is no activation, and a 0 does not rule one out.
    if "damaging" in file.lower() and len(oncogenes := values.columns.intersection(list(variants.ONCOGENES))):
        values = values.drop(columns=oncogenes)
        notes.append(f"Left out oncogenes, which damage does not activate: {some(sorted(oncogenes))}.")
    values = pd.DataFrame(np.minimum(values.to_numpy(), 1), values.index, values.columns)
    return values, [*notes, f"Its {np.count_nonzero(values == 1):,} cells above 0 count as mutated, as given."]


def _changes(file: str, cells: pd.DataFrame) -> pd.DataFrame | None:
    """A list's ``sample`` and ``gene``, with ``change`` and ``described`` if it has either. None for a matrix."""
    titles = [plain(str(title)) for title in cells.columns]
    sample, gene = (
        next((titles.index(title) for title in wanted if title in titles), None)
        for wanted in (SAMPLE_TITLES, GENE_TITLES)
    )
    if gene is None:
        return None
    others = [
        cells.iloc[:, place]
        for place, dtype in enumerate(cells.dtypes)
        if place not in (sample, gene) and titles[place] not in GENE_TITLES and not pd.api.types.is_numeric_dtype(dtype)
    ]
    change = _column_of(others, lambda cell: variants.parse(cell)[0])
    described = _column_of([column for column in others if column is not change], variants.class_of)
    if change is None and described is None and (sample is None or len(titles) > 2):
        # A long table of 0 and 1 is a matrix too.
        if sample is None or pd.to_numeric(cells.iloc[:, -1], errors="coerce").notna().any():
            return None
        raise InputError(
            f"{file} lists samples and genes, and none of its other columns holds protein changes (p.V600E) "
            "or their classes (Nonsense_Mutation). Add one, or keep only sample and gene to count every row."
        )
    if sample is None:
        raise InputError(f"{file} lists mutations, and no column names their samples. Add one headed 'sample'.")
    columns = {"sample": cells.iloc[:, sample], "gene": cells.iloc[:, gene]}
    if change is not None or described is not None:
        blank = pd.Series("", cells.index)
        columns |= {
            "change": blank if change is None else change,
            "described": blank if described is None else described,
        }
    return pd.DataFrame({title: to_text(column).to_numpy() for title, column in columns.items()})


def _column_of(columns: list[pd.Series], read: Callable[[str], str]) -> pd.Series | None:
    """The column that ``read`` makes the most of. Tools agree on how to write changes, and not on the title."""

    def merit(column: pd.Series) -> int:
        filled = [cell for cell in to_text(column.head(500)) if cell.lower() not in (*MISSING, *WILD_TYPE)]
        kinds = [kind for kind in map(read, filled) if kind != variants.UNREADABLE]
        # Other columns say "RNA" or "intron" too, and only the one that is wanted says "missense".
        return sum(kind != variants.SILENT for kind in kinds) if 2 * len(kinds) >= len(filled) else 0

    best = max(columns, key=merit, default=None)
    return best if best is not None and merit(best) else None


def _from_list(file: str, changes: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    if (unnamed := changes["sample"] == "").any():
        raise InputError(f"{file}: row {unnamed.argmax() + 1:,} below the header names no sample. Fill it in.")
    samples = pd.Index(changes["sample"].unique(), dtype="str")
    changes = changes.assign(gene=changes["gene"].str.normalize("NFKC").str.rstrip("."))
    names = [name for name in changes["gene"].unique() if name]
    refuse_other_species(file, names)
    symbols = dict(zip(names, approved(names), strict=True))
    named = {symbol for symbol in symbols.values() if symbol}
    if not named:
        raise InputError(f"{file} names no known gene ({some(names, most=3)}). Name the genes by HGNC symbol.")
    refuse_mouse_case(file, [(names, list(map(identify, names)))])
    changes = changes.assign(gene=changes["gene"].map(symbols)).dropna(subset="gene")
    notes = [f"{file}: a list of {count(len(changes), 'change')} in {count(len(samples), 'sample')}."]
    if unknown := [name for name, symbol in symbols.items() if symbol is None]:
        notes.append(f"Left out {count(len(unknown), 'unknown name')}: {some(unknown)}.")
    if "change" in changes:
        changes = changes[~changes["change"].str.lower().isin(WILD_TYPE)]
        rows = zip(*(changes[column].tolist() for column in ("gene", "change", "described")), strict=True)
        verdicts = pd.Series([variants.judge(*row) for row in rows], changes.index, dtype="str")
        notes.append(_rule(verdicts))
    else:
        verdicts = pd.Series(variants.LOSS, changes.index)
        notes.append("It gives no protein changes or classes, so every row counts as a mutation.")

    is_exome = len(named) >= EXOME_GENES or (
        len(named) >= FEWEST_EXOME_GENES and len(named & variants.CANCER_GENES) < PANEL_SHARE * len(named)
    )
    genes = pd.Index(sorted(named.union(protein_coding()) if is_exome else named), dtype="str")
    notes.append(
        f"It names {count(len(named), 'gene')}, "
        + (
            "as exome sequencing does, so a protein-coding gene that it never names is wild type in its samples."
            if is_exome
            else "as a panel or a selection does, so a gene that it never names is not measured."
        )
    )
    values = np.zeros((len(samples), len(genes)), np.float32)
    for wanted, value in (([variants.UNREADABLE], np.nan), ([variants.LOSS, variants.HOTSPOT], 1)):
        found = changes[verdicts.isin(wanted)]
        values[samples.get_indexer(found["sample"]), genes.get_indexer(found["gene"])] = value
    return pd.DataFrame(values, samples, genes), notes


def _rule(verdicts: pd.Series) -> str:
    counts = verdicts.value_counts()
    left = {
        variants.PASSENGER: variants.PASSENGER,
        variants.BROKEN_ONCOGENE: variants.BROKEN_ONCOGENE,
        variants.SILENT: "silent or non-coding",
        variants.UNREADABLE: "that cannot be judged, which leave their gene unknown in that sample",
    }
    rest = "; ".join(f"{counts[verdict]:,} {words}" for verdict, words in left.items() if verdict in counts)
    return (
        f"Counted as mutations: {counts.get(variants.LOSS, 0):,} loss-of-function changes, and "
        f"{counts.get(variants.HOTSPOT, 0):,} at known hotspots or in the critical domain of "
        f"{', '.join(variants.DOMAINS)}. Not counted: {rest or 'none'}."
    )
