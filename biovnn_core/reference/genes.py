"""Any name of a human gene, turned into its approved HGNC symbol."""

import re
from collections.abc import Collection, Iterable
from enum import IntEnum
from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from biovnn_core.common.errors import InputError, unknown

EMBEDDED = Path(__file__).with_name("embedded")
# The old symbols that spreadsheets turn into dates, by month.
_DATE_PREFIXES = {3: ("MARCH", "MARC"), 9: ("SEPT", "SEP"), 12: ("DEC",)}
_MONTHS = {"MAR": 3, "MRZ": 3, "MÄR": 3, "SEP": 9, "DEC": 12, "DEZ": 12}
_ENSEMBL = re.compile(r"(ENSG\d{11})(?:\.\d+)?")
# Ids that an assembler or a GFF file puts beside a symbol, and that mean nothing elsewhere.
_LOCAL_ID = re.compile(r"(?:M?STRG|CUFF|XLOC)[._]\d+|^GENE[-:]|HGNC:\d+")


class Match(IntEnum):
    """How a name was recognised, the surest way first."""

    CURRENT = 0
    PREVIOUS = 1
    ALIAS = 2
    NONE = 3


@cache
def _hgnc() -> pa.Table:
    return pyarrow.csv.read_csv(
        EMBEDDED / "hgnc.tsv.gz",
        parse_options=pyarrow.csv.ParseOptions(delimiter="\t"),
        convert_options=pyarrow.csv.ConvertOptions(column_types={"entrez_id": pa.string()}),
    )


@cache
def _column(title: str) -> dict[str, str]:
    """One of HGNC's columns, by approved symbol. Each is unpacked on first use: most files need only one."""
    return dict(zip(_hgnc()["symbol"].to_pylist(), _hgnc()[title].to_pylist(), strict=True))


@cache
def _index(title: str) -> dict[str, str | None]:
    """The approved symbol of each name in a column, by the name in capitals. A shared name gives None."""
    index: dict[str, str | None] = {}
    for symbol, names in _column(title).items():
        for name in filter(None, names.upper().split(", ")):
            index[name] = symbol if index.get(name, symbol) == symbol else None
    return index


def identify(name: str) -> tuple[str | None, Match]:
    """The approved symbol for a name, and how it was recognised."""
    name = name.strip().upper()
    if name in _index("symbol"):
        return _index("symbol")[name], Match.CURRENT
    # XK and SCN11A have gone by these names, but in a table they mean that there is no name.
    if name in ("NA", "NAN"):
        return None, Match.NONE
    # pandas writes a column of ids that has gaps as floats.
    if (number := name.removesuffix(".0")).isdigit():
        symbol, match = _index("entrez_id").get(number), Match.CURRENT
    elif name in _index("previous_symbols"):
        # QARS once named EPRS1 too, but in any recent file it is the gene that became QARS1.
        heir = f"{name}1" if name in _column("previous_symbols").get(f"{name}1", "").split(", ") else None
        symbol, match = _index("previous_symbols")[name] or heir, Match.PREVIOUS
    elif candidates := date_candidates(name):
        symbol, match = candidates[0] if len(candidates) == 1 else None, Match.PREVIOUS
    elif name not in _index("alias_symbols") and "." in name and name.replace(".", "-") in _index("symbol"):
        # R writes HLA-A as HLA.A in column names.
        return identify(name.replace(".", "-"))
    elif name in _index("alias_symbols"):
        symbol, match = _index("alias_symbols")[name], Match.ALIAS
    else:
        return _identify_joined(name) if len(name) < 200 else (None, Match.NONE)
    return symbol, match if symbol else Match.NONE


def _identify_joined(name: str) -> tuple[str | None, Match]:
    """An id, alone or with a symbol. The id decides, since the symbol may have passed to another gene."""
    ensembl = set(_ENSEMBL.findall(name))
    entrez = re.fullmatch(r".*[(|](\d+)\)?", name)
    if len(ensembl) == 1 and (symbol := _index("ensembl_gene_id").get(ensembl.pop())):
        return symbol, Match.CURRENT
    if entrez and (symbol := _index("entrez_id").get(entrez[1])):
        return symbol, Match.CURRENT
    parts = [part.strip(" _:;,-.") for part in _LOCAL_ID.sub("|", _ENSEMBL.sub("|", name)).split("|")]
    if len(parts) > 1 or name.endswith(")"):
        found = (identify(part.partition("(")[0].rstrip(")")) for part in parts if part and not part.isdigit())
        return next((one for one in found if one[0]), (None, Match.NONE))
    # KRAS_1 is more likely a sample, so a bare number must agree with its symbol.
    parts = re.split(r"[_:; ]+", name)
    if len(parts) == 2 and any(map(str.isdigit, parts)) and identify(parts[0])[0] == identify(parts[1])[0]:
        return min(map(identify, parts), key=lambda found: found[1])
    return None, Match.NONE


def date_candidates(name: str) -> list[str]:
    """The genes that a spreadsheet may have turned into this date; none for any other name."""
    name = name.strip().upper()
    if len(name) > 19 or not (name[:1].isdigit() or name[:3] in _MONTHS):
        return []
    if parts := re.fullmatch(r"(\d\d?)[-. ]+(\w{3})T?(?:-\d\d|-\d{4})?", name):
        dates = [(_MONTHS.get(parts[2], 0), int(parts[1]))]
    elif parts := re.fullmatch(r"(\w{3})[-. ](\d\d?)", name):
        dates = [(_MONTHS.get(parts[1], 0), int(parts[2]))]
    elif parts := re.fullmatch(r"(\d{4})-(\d\d)-(\d\d)(?:[ T]00:00:00)?", name):
        year, month, day = map(int, parts.groups())
        # Some locales read SEPT6 as September 2006.
        dates = [(month, day), (month, year - 2000)] if day == 1 else [(month, day)]
    else:
        return []
    old = [f"{prefix}{number}" for month, number in dates for prefix in _DATE_PREFIXES.get(month, ())]
    return sorted({symbol for name in old if (symbol := _index("previous_symbols").get(name))})


def approved(names: Iterable[str]) -> list[str | None]:
    """The approved symbol of each name, or None where it is unknown or fits several genes.

    Takes symbols in any case, previous symbols, aliases, ``SYMBOL (Entrez)``, Entrez ids, Ensembl ids
    with or without a version, an id joined to a symbol, and the dates that spreadsheets make of symbols.
    """
    return [identify(name)[0] for name in names]


def find_gene(name: str, among: Collection[str]) -> str:
    """The member of ``among`` that a name stands for, or an error with near matches."""
    if name in among:
        return name
    symbol, match = identify(name)
    # An old name may be a slip of the pen, as ERBB is for ERBB2, so it gets the near matches too.
    if symbol is None or (symbol not in among and match != Match.CURRENT):
        raise unknown("gene", name, among)
    if symbol not in among:
        raise InputError(f"{symbol} is a known gene, but not one of the {len(among):,} that can be chosen here.")
    return symbol


def other_symbols(symbol: str) -> list[str]:
    """The symbols that a gene had before, then its aliases."""
    cells = (_column(title).get(symbol, "") for title in ("previous_symbols", "alias_symbols"))
    return [name for cell in cells for name in cell.split(", ") if name]


def gene_name(symbol: str) -> str:
    """HGNC's long name, or an empty string."""
    return _column("name").get(symbol, "")


def protein_coding() -> list[str]:
    """The approved symbols of all protein-coding genes."""
    return [symbol for symbol, kind in _column("locus_type").items() if kind == "gene with protein product"]
