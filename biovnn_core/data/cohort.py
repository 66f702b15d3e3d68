"""Everything that a model is trained from, read and lined up."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.common.files import digest
from biovnn_core.data.expression import read_expression
from biovnn_core.data.features import EXPRESSION, Measurements
from biovnn_core.data.lines import find_lines, read_lines
from biovnn_core.data.outcomes import Outcome, read_dependency
from biovnn_core.reference.knowledge import Reference, read_reference

Table: TypeAlias = str | Path | pd.DataFrame
FEWEST_LINES = 20


@dataclass(frozen=True, eq=False)
class Cohort:
    """Cell lines with their expression, screens and metadata, and the reference to wire a network from.

    Attributes
    ----------
    expression
        Lines × genes for all lines, screened or not.
    dependency
        The screened lines among them.
    lines
        Metadata, in the order of ``expression``.
    inputs
        The sha256 of each file that was read, by file name.
    notes
        What the readers had to say.
    """

    expression: pd.DataFrame
    dependency: Outcome
    lines: pd.DataFrame
    reference: Reference
    simulated: bool = False
    inputs: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def measurements(self) -> Measurements:
        """Everything that a model may be told about the lines."""
        return {EXPRESSION: self.expression}


def read_cohort(
    expression: Table,
    dependency: Table,
    *,
    samples: Table | None = None,
    reference: Reference | str | Path | None = None,
    lines: Collection[str] | None = None,
) -> Cohort:
    """Read a cohort from files or DataFrames.

    Parameters
    ----------
    expression, dependency
        Matrices of lines and genes, either way round.
    samples
        The lines' metadata. Without it, folds are not balanced by lineage.
    reference
        A folder of Reactome and DGIdb files, or what ``read_reference`` made. By default, the embedded Reactome.
    lines
        Ids or names of the lines whose labels may be used; the others become unscreened lines.
    """
    if not isinstance(reference, Reference):
        reference = read_reference(reference)
    read = read_expression(expression)
    values = read.values.sort_index().sort_index(axis="columns")
    metadata = read_lines(pd.DataFrame({"name": values.index}, index=values.index) if samples is None else samples)
    if metadata.index.intersection(values.index).empty:
        raise InputError(
            f"The metadata names none of the lines: it has {metadata.index[0]!r}, "
            f"expression has {values.index[0]!r}. Put the lines' ids in its first column."
        )
    metadata = metadata.reindex(values.index.rename("line"))
    metadata["name"] = metadata["name"].fillna(metadata.index.to_series())
    screens, _ = read_dependency(dependency)
    screened = values.index.intersection(screens.values.dropna(how="all").index)
    if lines is not None:
        screened = screened[screened.isin(find_lines(lines, metadata))]
    if len(screened) < FEWEST_LINES:
        raise InputError(
            f"Only {len(screened)} {'' if lines is None else 'of the listed '}lines have both expression and "
            f"dependency, and training needs {FEWEST_LINES}. Check that the files name lines alike: expression "
            f"has {values.index[0]!r}, dependency has {screens.values.index[0]!r}."
        )
    files = [Path(table) for table in (expression, dependency, samples) if isinstance(table, str | Path)]
    return Cohort(
        expression=values,
        dependency=screens.take(screened, sorted(screens.values.columns)),
        lines=metadata,
        reference=reference,
        inputs={path.name: digest(path, "sha256") for path in (*files, *reference.files)},
        notes=[line for report in read.reports for line in report.lines()],
    )
