"""Large files are parsed once, and the result is kept as Parquet."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import pandas as pd
import pyarrow as pa

from biovnn_core.common.files import replace_file
from biovnn_core.common.paths import cache_dir
from biovnn_core.data.matrices import ReadReport, read_matrix
from biovnn_core.io.sources import Source
from biovnn_core.reference.genes import EMBEDDED

THRESHOLD = 20 * 10**6
# Raise this when a change to the readers changes what they return.
FORMAT = 1


def read_once(source: Source | pd.DataFrame) -> tuple[pd.DataFrame, ReadReport]:
    """:func:`read_matrix`, from the kept copy where a large file has not changed since."""
    if not isinstance(source, str | Path) or (stamp := _stamp(Path(source).expanduser())) is None:
        return read_matrix(source)
    path = Path(source).expanduser()
    # One copy for each path: that of a changed file replaces the old one.
    kept = cache_dir() / "parsed" / f"{hashlib.sha256(bytes(path.absolute())).hexdigest()[:32]}.parquet"
    with suppress(OSError, ValueError, KeyError, TypeError, pa.ArrowException):
        return _load(kept, stamp)
    values, report = read_matrix(source)
    with suppress(OSError):
        _save(kept, stamp, values, report)
    return values, report


def _stamp(path: Path) -> list[int] | None:
    """What must be the same for a copy to serve; None for a file that gets no copy."""
    with suppress(OSError):
        if (status := path.stat()).st_size >= THRESHOLD:
            symbols = (EMBEDDED / "hgnc.tsv.gz").stat().st_size
            return [FORMAT, symbols, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    return None


def _load(kept: Path, stamp: list[int]) -> tuple[pd.DataFrame, ReadReport]:
    import pyarrow.parquet as pq

    with pq.ParquetFile(kept, page_checksum_verification=True) as file:
        about = json.loads(file.metadata.metadata[b"biovnn"])
        if about["stamp"] != stamp:
            raise ValueError("The file has changed.")
        numbers = file.read()["value"].to_numpy().reshape(len(about["samples"]), -1)
    values = pd.DataFrame(numbers, pd.Index(about["samples"], dtype="str"), pd.Index(about["genes"], dtype="str"))
    return values, ReadReport(**about["report"])


def _save(kept: Path, stamp: list[int], values: pd.DataFrame, report: ReadReport) -> None:
    """All values go in one column, row after row: Parquet is slow with a column for each gene."""
    import pyarrow.parquet as pq

    about = {"stamp": stamp, "samples": list(values.index), "genes": list(values), "report": asdict(report)}
    table = pa.table({"value": values.to_numpy().ravel()})
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(sink, table.schema, use_dictionary=False, write_page_checksum=True) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({"biovnn": json.dumps(about)})
    kept.parent.mkdir(parents=True, exist_ok=True)
    replace_file(kept, sink.getvalue())
