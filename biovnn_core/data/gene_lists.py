"""Which of a table's sides lists genes, and whether they are the genes of a human."""

import re

import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.reference.genes import Match, identify

_OTHER_SPECIES = re.compile(r"ENS[A-Z]{3}[GT]\d{6}|^\w{1,20}\dRik$|^Gm\d{3,}$")
_TRANSCRIPT = re.compile(r"ENST\d{6}|^([NX][MR]_\d{5}|uc\d{3}[a-z]{3}|[A-Z][A-Z\d]+-20\d$)")
_ENTREZ_TITLE = re.compile(r"entrez|ncbi|gene.?id|^(id|gene)$", re.I)

Found = list[tuple[str | None, Match]]


def is_counter(names: list[str]) -> bool:
    """Whether these are numbers with hardly a gap, which pass for Entrez ids and are not."""
    if not all(name.isdecimal() and len(name) < 10 for name in names):
        return False
    numbers = {int(name) for name in names} or {0}
    return max(numbers) - min(numbers) < 1.2 * len(numbers) and (len(numbers) > 1 or max(numbers) < 2)


def some_of(names: list[str] | pd.Series) -> list[str]:
    """Enough of the names to tell their kind, from all over the list."""
    return list(names[:: max(1, len(names) // 1000)])


def may_be_genes(cells: pd.Series, *, is_first: bool = False) -> bool:
    """A quick look at a column. Lengths and positions pass for Entrez ids, so numbers need a title that says so."""
    names = some_of(cells)
    if "".join(names).isdecimal() and not is_first and not _ENTREZ_TITLE.search(str(cells.name)):
        return False
    return any(identify(name)[0] for name in names) and not is_counter(cells.tolist())


def count_known(found: Found) -> float:
    """The number of genes named. Aliases count little: S1 to S30 are aliases, and names of samples."""
    matches = dict(found)
    return sum(0.1 if match == Match.ALIAS else 1 for symbol, match in matches.items() if symbol)


def known_share(found: Found) -> float:
    """The share of names that are known. GENCODE lists ever more genes that HGNC lacks, so 10,000 count as all."""
    return min(1, sum(symbol is not None for symbol, _ in found) / max(1, min(len(found), 10_000)))


def evidence(names: list[str], found: Found) -> float:
    """How strongly a side looks like genes. Samples called C1 or 786 match a few, but rarely all."""
    # Most small numbers are Entrez ids, so their count proves little.
    distinctive = [one for name, one in zip(names, found, strict=True) if len(name) > 4 or not name.isdecimal()]
    known = min(count_known(found), count_known(distinctive) + 3)
    return 0 if is_counter(names) else known * known_share(found) ** 2


def best_names(sides: list[tuple[list[str], Found]]) -> tuple[list[str], Found]:
    """Each row's surest name, among the columns that list genes: many files have ids beside symbols."""
    if len(sides) == 1:
        return sides[0]
    rows = zip(*(zip(names, found, strict=True) for names, found in sides), strict=True)
    best = [min(row, key=lambda option: option[1][1]) for row in rows]
    return [name for name, _ in best], [found for _, found in best]


def refuse_other_species(file: str, names: list[str]) -> None:
    """Refuse ids and names that no human gene has."""
    found = [name for name in names if _OTHER_SPECIES.search(name)]
    if len(found) > 0.02 * len(names) and (len(found) > 10 or "ENS" in found[0]):
        species = "another species'" if re.search(r"ENS(?!MUS)", found[0]) else "mouse"
        raise InputError(
            f"{file} has {species} genes, such as {found[0]}. Models here are human: "
            "map the genes to their human orthologues, and remove the rest."
        )


def refuse_transcripts(file: str, names: list[str]) -> None:
    """Refuse a side that mostly lists transcripts."""
    found = [name for name in names if _TRANSCRIPT.search(name)]
    if len(found) > len(names) / 2:
        raise InputError(
            f"{file} has transcript ids, such as {found[0]}. Give gene-level values: "
            "sum each gene's transcripts (tximport does), or use RSEM's genes.results."
        )


def refuse_mouse_case(file: str, sides: list[tuple[list[str], Found]]) -> None:
    """Most mouse genes are spelt as their human orthologues are, but for the case."""
    known = [name for names, found in sides for name, (symbol, _) in zip(names, found, strict=True) if symbol]
    like_mouse = [name for name in known if re.fullmatch(r"[A-Z][^A-Z]*", name) and not name.isupper()]
    if len(like_mouse) > 0.8 * len(known):
        raise InputError(
            f"{file} spells its genes as mouse genes are spelt, such as {like_mouse[0]}. Are they mouse or human? "
            "If they are human, write the symbols in capitals (UPPER in a spreadsheet, toupper in R) and give the "
            "file again. If they are mouse, map them to their human orthologues first."
        )
