"""AnnData's file format: a matrix, with a table about its rows and one about its columns."""

import io
from typing import Any

import numpy as np
import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.io.sources import Source, check_size, name_of, read_bytes


def read_h5ad(source: Source) -> tuple[Any, pd.DataFrame, pd.DataFrame]:
    """``X`` (dense, sparse or None), ``obs`` and ``var``. The anndata package would hold pandas back a version."""
    import h5py

    name, content = name_of(source), read_bytes(source)

    def check(path: str, link: object) -> None:
        # HDF5 can point to other files on this machine, and can pack a vast array into nothing.
        item = file[path] if isinstance(link, h5py.HardLink) else None
        if item is None or (isinstance(item, h5py.Dataset) and (item.external or item.is_virtual)):
            raise ValueError("it points to data elsewhere")
        if isinstance(item, h5py.Dataset):
            check_size(name, item.nbytes if item.shape else 0, packed=len(content))

    try:
        with h5py.File(io.BytesIO(content)) as file:
            links: dict[str, object] = {}
            file.visititems_links(links.__setitem__)
            for path, link in links.items():
                check(path, link)
            return _matrix(file["X"]) if "X" in file else None, _table(file["obs"]), _table(file["var"])
    except InputError:
        raise
    except (OSError, KeyError, ValueError, TypeError, IndexError, RuntimeError) as error:
        raise InputError(f"{name} is damaged or no .h5ad file ({error}). Write it again with anndata.") from None


def _matrix(item: Any) -> Any:
    from scipy import sparse

    if hasattr(item, "dtype"):
        return np.asarray(item, np.float32)
    kind = {"csr_matrix": sparse.csr_array, "csc_matrix": sparse.csc_array}[item.attrs["encoding-type"]]
    matrix = kind(
        (np.asarray(item["data"], np.float32), item["indices"][:], item["indptr"][:]), tuple(item.attrs["shape"])
    )
    matrix.check_format()
    return matrix


def _table(group: Any) -> pd.DataFrame:
    columns = {title: _column(group[title]) for title in group.attrs["column-order"]}
    return pd.DataFrame(columns, pd.Index(_column(group[group.attrs["_index"]])))


def _column(item: Any) -> Any:
    if not hasattr(item, "dtype"):
        if "codes" in item:
            return pd.Categorical.from_codes(item["codes"][:], _column(item["categories"]))
        return np.where(item["mask"][:], None, _column(item["values"]))
    if "categories" in item.attrs:  # As anndata wrote them before version 0.8.
        return pd.Categorical.from_codes(item[:], _column(item.file[item.attrs["categories"]]))
    return item.asstr()[:] if item.dtype.kind in "OS" else item[:]
