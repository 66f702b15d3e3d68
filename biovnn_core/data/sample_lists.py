"""Which of a table's columns or rows are samples, and what they are called."""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.data.gene_lists import is_counter
from biovnn_core.data.grids import Grid
from biovnn_core.data.headers import GC, MEASURES, SAMPLE_TITLES, STRANDS, plain
from biovnn_core.data.read_reports import count, some
from biovnn_core.io.sources import COMPRESSED

# These are spelt as `plain` spells them.
_TEST = re.compile(r"log2?(fc|foldchange)|foldchange|lfc(se)?|(adj)?[pq]val(ue)?(adj)?|padj|fdr")
_BESIDE_TEST = re.compile(r"basemean|aveexpr|logcpm|stat|lr")
_SUMMARY = re.compile(r"mean|average|median|sd|stdev|variance|min|max")
_LIKE_MEASURE = re.compile(r"tpm|pkm|count|strand|value|cov|reads|length|conf(lo|hi)|forward|reverse|sense")
_AFFIXES = [*MEASURES, "cov", "coverage", "conflo", "confhi"]
_ENDINGS = re.compile(
    r"([._]?ReadsPerGene\.out|\.(rsem|genes|results|rna_seq|augmented_star_gene_counts|fpkm_tracking"
    r"|csv|tsv|txt|tab|sf|xlsx|parquet))+$",
    re.I,
)
# Genes lie millions of bases along their chromosomes, and few have a million reads.
_LEAST_POSITION = 10**6


@dataclass(frozen=True, eq=False)
class Samples:
    """The samples' names, their numbers (a row each), and named lists with a cell for each."""

    names: list[str]
    numbers: np.ndarray
    annotations: list[pd.Series]


def samples_in_columns(grid: Grid, genes: pd.Series, notes: list[str]) -> Samples:
    """The samples of a table with genes in its rows. One sample's results are named by their file."""
    places = _value_columns(grid)
    titles = [grid.columns[place] for place in places]
    measure = (
        _strand(grid.numbers[~genes.str.startswith("N_").to_numpy()])
        if grid.columns == STRANDS
        else one_measure(titles)
    )
    if measure is not None:
        if len(titles) > 1:
            notes.append(f"Used the column {titles[measure]}.")
        sample = _ENDINGS.sub("", re.sub(COMPRESSED, "", grid.name, flags=re.I))
        chosen = {places[measure]: sample or grid.name.partition(".")[0] or grid.name}
    else:
        described = [str(cells.name or "") for cells in grid.labels if cells is not genes]
        described += np.delete(np.array(grid.columns, object), places).tolist()
        if any(described):
            notes.append(f"Read as descriptions, not as values: {some(list(filter(None, described)), most=10)}.")
        best = _best_of_several_measures(titles, notes) or dict(enumerate(titles))
        chosen = {places[order]: name for order, name in best.items()}
    numbers = grid.numbers if len(chosen) == len(grid.columns) else grid.numbers[:, list(chosen)]
    return Samples(list(chosen.values()), numbers.T, [cells.iloc[list(chosen)] for cells in grid.annotations])


def samples_in_rows(grid: Grid, notes: list[str]) -> Samples:
    """The samples of a table with genes in its columns. Its other columns of text annotate them."""
    titled = {plain(str(cells.name)): cells for cells in reversed(grid.labels)}
    names, title = grid.labels[0], plain(str(grid.labels[0].name))
    is_row_number = title in ("", "unnamed0", "index") and is_counter(names.tolist())
    is_group = title.startswith("study") or (title not in ("", *SAMPLE_TITLES) and not names.is_unique)
    if "modelid" in titled or is_row_number or is_group:
        distinct = [cells for cells in grid.labels[1:] if is_group and cells.is_unique]
        names = next((titled[title] for title in SAMPLE_TITLES if title in titled), [*distinct, names][0])
    annotations = [
        cells for cells in grid.labels if cells is not names and plain(str(cells.name)) not in ("", "unnamed0")
    ]
    if grid.annotations:
        notes.append(f"Left out rows of text: {some([str(cells.name) for cells in grid.annotations])}.")
    default = titled.get("isdefaultentryformodel", titled.get("isdefaultentry"))
    if default is None or (kept := default.str.lower().isin(["yes", "true"])).all():
        return Samples(names.tolist(), grid.numbers, annotations)
    notes.append(f"Left out {count((~kept).sum(), 'row')} that DepMap does not mark as a line's default.")
    return Samples(names[kept].tolist(), grid.numbers[kept.to_numpy()], [cells[kept] for cells in annotations])


def one_measure(titles: list[str]) -> int | None:
    """The place of the best measure, if these are the titles of one sample's results, such as TPM and FPKM."""
    names = [plain(title) for title in titles]
    measures = [names.index(measure) for measure in MEASURES if names.count(measure) == 1]
    are_results = len(measures) > 1 or all(name in MEASURES or _LIKE_MEASURE.search(name) for name in names)
    return measures[0] if measures and are_results else None


def _value_columns(grid: Grid) -> list[int]:
    """The places of the columns that are no positions, summaries of the samples, or results of a test."""
    titles = [plain(title) for title in grid.columns]
    tests = [title for title in grid.columns if _TEST.fullmatch(plain(title))]
    limma = {"t", "B"} if tests and "t" in grid.columns else set()
    places = [
        place
        for place, title in enumerate(titles)
        if grid.columns[place].upper() != GC
        and not (tests and (_TEST.fullmatch(title) or _BESIDE_TEST.fullmatch(title) or grid.columns[place] in limma))
        and not (re.search(r"start|end|stop|pos", title) and np.median(grid.numbers[:, place]) > _LEAST_POSITION)
    ]
    if tests and not places:
        raise InputError(
            f"{grid.name} holds the results of a test ({some(tests)}), not the samples' own values. "
            "Give the table that the test was run on."
        )
    # Cufflinks leaves several of its columns empty.
    filled = [place for place in places if not np.isnan(grid.numbers[:, place]).all()]
    if one_measure([grid.columns[place] for place in filled]) is not None:
        return filled
    return [place for place in places if not _SUMMARY.fullmatch(titles[place])] or places or list(range(len(titles)))


def _strand(numbers: np.ndarray) -> int:
    """A stranded library has nearly all of its genes' reads on one strand, and the rest are not theirs."""
    first, second = np.nansum(numbers[:, 1:], axis=0)
    if min(first, second) > 0.2 * (first + second):
        return 0
    return 1 if first > second else 2


def _best_of_several_measures(titles: list[str], notes: list[str]) -> dict[int, str]:
    """Where each sample has columns such as a_TPM and a_count: the samples' names by the places of the best."""
    columns: dict[str, dict[int, str]] = defaultdict(dict)
    for place, title in enumerate(titles):
        cuts = [(title[: mark.start()], title[mark.end() :]) for mark in re.finditer(r"[._ :-]", title[:200])]
        # The longest measure wins: expected_count before count.
        options = [*cuts, *((name, measure) for measure, name in cuts[::-1])]
        for name, measure in options:
            if plain(measure) in _AFFIXES:
                columns[plain(measure)][place] = name
                break
    best = next((columns.pop(measure) for measure in MEASURES if measure in columns), {})
    if not any(set(other.values()) == set(best.values()) for other in columns.values()):
        return {}
    notes.append(f"Of each sample's columns, used those like {titles[min(best)]} and left out all others.")
    return best
