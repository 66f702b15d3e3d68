"""What is known about cell lines, and lists of names."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import product

import pandas as pd

from biovnn_core.common.errors import InputError, unknown
from biovnn_core.data.grids import MAX_GENES
from biovnn_core.data.headers import plain
from biovnn_core.data.matrices import repeated
from biovnn_core.data.read_reports import some
from biovnn_core.io.sources import Source, name_of
from biovnn_core.io.tables import read_rows, read_table, with_index

# The headers that supply each column, best first, as `plain` spells them.
_IDS = ["modelid", "depmapid", "id", "sample", "sampleid"]
_COLUMNS = {
    "name": ["name", "strippedcelllinename", "celllinename", "cellline", "cclename"],
    "lineage": ["lineage", "oncotreelineage", "tissue"],
    "disease": ["disease", "oncotreeprimarydisease", "primarydisease"],
    "patient": ["patient", "patientid"],
}
_OTHER_NAMES = ["celllinename", "cclename", "rrid", "sangermodelid", "cosmicid"]
_ALIASES = ["alias", "aliases", "modelidalias", "synonyms"]
# CCLE's names end in the tissue, and papers write H1299 for NCI-H1299.
_TISSUE = (
    r"_(ADRENAL_CORTEX|AUTONOMIC_GANGLIA|(BILIARY|UPPER_AERODIGESTIVE|URINARY)_TRACT|BONE|BREAST|CERVIX"
    r"|CENTRAL_NERVOUS_SYSTEM|ENDOMETRIUM|EYE|FIBROBLAST|HAEMATOPOIETIC_AND_LYMPHOID_TISSUE|KIDNEY|LIVER|LUNG"
    r"|(LARGE|SMALL)_INTESTINE|OESOPHAGUS|OVARY|PANCREAS|PLACENTA|PLEURA|PROSTATE|SALIVARY_GLAND|SKIN|SOFT_TISSUE"
    r"|STOMACH|TESTIS|THYROID|UVEA)$"
)
_NCI = re.compile(r"^nci(?=[a-z]\d\d)")
_BLANK = ["", "NA", "NaN", "nan", "N/A", "#N/A", "NULL"]
_NUMBER = r"-?(0|[1-9][0-9]{0,11})([.,][0-9]+)?([eE][-+][0-9]{1,2})?"
_LIST_HEADER = re.compile(
    r"(common)?essentials?|(hugo|hgnc|gene|target|line|cellline|sample|model|depmap)s?(id|name|symbol)?s?"
    r"|(id|name|symbol)s?|x"
)


def read_lines(source: Source | pd.DataFrame) -> pd.DataFrame:
    """Read the lines' metadata, from any DepMap release, a table whose first column is the id, or a list.

    Returns
    -------
    DataFrame
        Indexed by id, with the text columns ``name``, ``lineage``, ``disease`` and ``patient``, then the
        file's other columns: numbers where every cell is one, else text.
    """
    file = "The table of lines" if isinstance(source, pd.DataFrame) else name_of(source)
    table = with_index(source) if isinstance(source, pd.DataFrame) else _read_file(source)
    if table.empty or table.shape[1] > 1000:
        raise InputError(f"{file} is no table of lines. It needs a row for each line, with its id first.")
    columns = [(str(title).strip(), cells.astype("str").str.strip()) for title, cells in table.items()]
    ids = columns.pop(_id_column(columns))[1].fillna("")
    if (ids == "").any():
        raise InputError(f"{file}: row {ids.tolist().index('') + 1} below the header has no id. Add one.")
    if twice := repeated(ids.tolist()):
        raise InputError(f"{file} has duplicate ids: {some(twice)}. Keep one row for each line.")
    if twice := repeated([title for title, _ in columns if title]):
        raise InputError(f"{file} has duplicate columns: {some(twice)}. Give each a name of its own.")
    # Text that looks the same must form one group.
    rest = {title: cells.str.normalize("NFC").str.replace("\xa0", " ") for title, cells in columns if title}
    lines = {}
    for column, headers in _COLUMNS.items():
        titles = [title for header in headers for title in rest if plain(title) == header]
        title = column if column in rest else next(iter(titles), "")
        cells = rest.pop(title, pd.Series(index=ids.index, dtype="str"))
        lines[column] = cells.mask(cells.isin([""] if column == "name" else _BLANK))
    lines["name"] = lines["name"].fillna(ids)
    lines |= {title: _typed(title, cells.mask(cells.isin(_BLANK))) for title, cells in rest.items()}
    return pd.DataFrame(lines).set_axis(pd.Index(ids.tolist(), dtype="str", name="line"))


def _read_file(source: Source) -> pd.DataFrame:
    """A list may come without a header, and a table may not."""
    rows, delimiter = read_rows(source)
    # The spaces in a list that starts "cell line" or "HCT 116" are no delimiters.
    start = " ".join(rows[0]) if rows and delimiter == " " else ""
    is_spaced_name = _LIST_HEADER.fullmatch(plain(start)) or re.search(r" \d", start)
    if is_spaced_name or not any(cell for row in rows for cell in row[1:]):
        return pd.DataFrame({"id": read_names(source)})
    table = read_table(source)
    first = table.columns[0]
    titles_are_values = all((cells == title).any() for title, cells in table.iloc[:, 1:].items())
    if re.fullmatch(r"ACH-\d+", first) or (titles_are_values and re.search(r"\d", first)):
        raise InputError(f"{name_of(source)} has no header: it starts with {first}. Add a row that names the columns.")
    return table


def _id_column(columns: list[tuple[str, pd.Series]]) -> int:
    """The one headed as an id, or else the first, unless that counts rows, measures or has repeats."""
    title, cells = columns[0]
    is_number = cells.str.fullmatch(_NUMBER).all() and (not title or not cells.str.isdecimal().all())
    kinds = [_IDS] if cells.is_unique and not is_number else [_IDS, [*_COLUMNS["name"], "line"]]
    return next((place for kind in kinds for place, (title, _) in enumerate(columns) if plain(title) in kind), 0)


def find_line(text: str, lines: pd.DataFrame) -> str:
    """The id of a line, given its id or any of its names, in any case and punctuation."""
    [found] = _candidates([text], lines)
    if len(found) > 1:
        options = some([f"{line} ({lines.at[line, 'name']})" for line in found], most=10)
        raise InputError(f"{text!r} fits several lines: {options}. Give the id.")
    if not found:
        raise unknown("line", text, [*lines["name"].dropna(), *lines.index])
    return found[0]


def find_lines(texts: Iterable[str], lines: pd.DataFrame) -> list[str | None]:
    """:func:`find_line` for many names, with None where one is unknown or fits several lines."""
    return [found[0] if len(found) == 1 else None for found in _candidates(list(texts), lines)]


def line_names(lines: pd.DataFrame) -> list[pd.Series]:
    """The names that lines go by, each kind as text indexed by id, the surest kind first."""
    kinds = [lines.index.to_series(), lines["name"]]
    kinds += [cells for title, cells in lines.items() if plain(str(title)) in _OTHER_NAMES]
    kinds = [names.dropna().astype("str") for names in kinds]
    aliases = [cells.dropna().astype("str") for title, cells in lines.items() if plain(str(title)) in _ALIASES]
    kinds += [cells.str.split(r"\s*[,;]\s*").explode() for cells in aliases]
    kinds.append(pd.concat(kinds).astype("str").str.replace(_TISSUE, "", regex=True))
    if "lineage" in lines:
        kinds.append((lines["name"].astype("str") + "_" + lines["lineage"].astype("str").str.upper()).dropna())
    return kinds


def _candidates(texts: list[str], lines: pd.DataFrame) -> list[list[str]]:
    found = [[text] if text in lines.index else [] for text in texts]
    if all(found):
        return found
    # As typed first: KMH-2 and KM-H2 are different lines.
    spellings = (str.strip, plain, lambda name: _NCI.sub("", plain(name)))
    for spell, names in product(spellings, line_names(lines)):
        index = defaultdict(list)
        for line, name in zip(names.index.tolist(), names.tolist(), strict=True):
            index[spell(name)].append(line)
        index.pop("", None)
        found = [known or sorted(set(index[spell(text)])) for text, known in zip(texts, found, strict=True)]
        if all(found):
            break
    return found


def read_names(source: Source) -> list[str]:
    """Read a list of genes or lines: one a line or between commas, with or without a header."""
    rows, delimiter = read_rows(source)
    if delimiter == " ":
        rows = [[" ".join(row)] for row in rows]
    for place, row in enumerate(rows[:5]):
        column = next((index for index, cell in enumerate(row[:20]) if _LIST_HEADER.fullmatch(plain(cell))), None)
        if column is not None:
            # Below a header, the other columns describe the names.
            rows = [below[column : column + 1] for below in rows[place + 1 :]] or [row[column + 1 :]]
            break
    names = split_names("\n".join(cell for row in rows for cell in row))
    if not 0 < len(names) <= MAX_GENES:
        raise InputError(f"{name_of(source)} must list from 1 to {MAX_GENES:,} names, one a line.")
    return names


def split_names(text: str) -> list[str]:
    """The distinct names in pasted text, between line ends, tabs, commas or semicolons."""
    names = (name.strip().strip("\"'") for name in re.split(r"[\r\n\t,;]", text))
    return list(dict.fromkeys(filter(None, names)))


def _typed(title: str, cells: pd.Series) -> pd.Series:
    """Numbers, unless they are names: 697 is a cell line, and 007 is not 7."""
    filled = cells.dropna()
    is_name = plain(title).endswith(("id", "name", "alias"))
    if is_name or filled.empty or not filled.str.fullmatch(_NUMBER).all():
        return cells
    # 1,200 may be either of two numbers, unless another cell shows that the comma is a decimal mark.
    commas = filled[filled.str.contains(",")]
    if len(commas) and commas.str.fullmatch(r"-?[1-9][0-9]{0,2},[0-9]{3}").all():
        return cells
    return cells.str.replace(",", ".").astype(float)
