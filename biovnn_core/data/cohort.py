"""Everything that a model is trained from, read and lined up."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path

import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.common.files import digest
from biovnn_core.data.drug_screens import read_drug_screen
from biovnn_core.data.expression import read_expression
from biovnn_core.data.features import EXPRESSION, Measurements
from biovnn_core.data.genotype import as_list, read_genotype
from biovnn_core.data.lines import find_lines, read_lines
from biovnn_core.data.outcomes import Outcome, read_dependency
from biovnn_core.data.plausibility import refuse_calls, refuse_screen_as_expression, refuse_upside_down
from biovnn_core.data.read_reports import some
from biovnn_core.reference.knowledge import Reference, read_reference

type Table = str | Path | pd.DataFrame
FEWEST_LINES = 20


@dataclass(frozen=True, eq=False)
class Cohort:
    """Cell lines with their expression, screens and metadata, and the reference to wire a network from.

    Attributes
    ----------
    expression
        Lines × genes for all lines, screened or not.
    dependency
        The screened lines among them: their knock-outs, then any drugs. A line may have only one of the two.
    lines
        Metadata, in the order of ``expression``.
    inputs
        The sha256 of each file that was read, by file name.
    notes
        How the files were read, and what was matched and lost, as sentences.
    genotype
        Mutations, copy number and traits, each for some of the lines.
    """

    expression: pd.DataFrame
    dependency: Outcome
    lines: pd.DataFrame
    reference: Reference
    simulated: bool = False
    inputs: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    genotype: Measurements = field(default_factory=dict)

    @property
    def measurements(self) -> Measurements:
        """Everything that a model may be told about the lines."""
        return {EXPRESSION: self.expression, **self.genotype}


def read_cohort(
    expression: Table,
    dependency: Table | None = None,
    *,
    drugs: Table | None = None,
    drug_targets: Table | None = None,
    samples: Table | None = None,
    mutations: Table | Sequence[Table] = (),
    copy_number: Table | None = None,
    traits: Table | None = None,
    reference: Reference | str | Path | None = None,
    lines: Collection[str] | None = None,
    cut: float | None = None,
) -> Cohort:
    """Read a cohort from files or DataFrames.

    Parameters
    ----------
    expression, dependency
        Matrices of lines and genes, either way round.
    drugs, drug_targets
        A drug screen, beside ``dependency`` or in its place, and a table of the drugs' target genes.
    samples
        The lines' metadata. Without it, folds are not balanced by lineage.
    mutations, copy_number, traits
        Genotype for any of the lines, as ``read_genotype`` takes it.
    reference
        A folder of Reactome and DGIdb files, or what ``read_reference`` made. By default, the embedded Reactome.
    lines
        Ids or names of the lines whose labels may be used; the others become unscreened lines.
    cut
        The value at which a line is dependent. By default a probability of 0.5, or a gene effect of -0.5.
    """
    if dependency is None and drugs is None:
        raise InputError("There is nothing to predict. Give a dependency file, a drug screen or both.")
    if drug_targets is not None and drugs is None:
        raise InputError("Drug targets describe the drugs of a screen. Give the drug screen too.")
    if cut is not None and dependency is None:
        raise InputError("The cut is for a dependency file. Each drug gets its own, so leave it out.")
    if not isinstance(reference, Reference):
        reference = read_reference(reference)
    read = read_expression(expression)
    values = read.values.sort_index().sort_index(axis="columns")
    refuse_calls(values)
    notes = [line for report in read.reports for line in report.lines()]
    metadata = metadata_of(values.index, samples)

    listed = None if lines is None else dict(zip(lines, find_lines(lines, metadata), strict=True))
    screens = []
    if dependency is not None:
        screens.append(_read_knock_outs(dependency, cut, metadata, listed, notes))
        refuse_screen_as_expression(values, screens[0])
    if drugs is not None:
        only = None if listed is None else set(filter(None, listed.values()))
        responses, read_as = read_drug_screen(drugs, metadata, targets=drug_targets, only=only)
        screens.append(responses)
        notes += read_as
    outcome = reduce(Outcome.joined, screens)
    labels = outcome.values
    if listed is not None:
        notes.append(f"{len(labels):,} of the {len(listed):,} listed lines are among them, and only they are used.")
        if unmatched := [name for name, line in listed.items() if line is None]:
            notes.append(f"Listed, and not found: {some(unmatched)}.")
    if samples is not None:
        known = metadata.loc[labels.index, ["lineage", "patient"]].count()
        notes.append(
            f"The metadata gives the lineage of {known['lineage']:,} of the {len(labels):,} lines to learn from, and "
            f"the patient of {known['patient']:,}."
        )
    genotype, read_as = read_genotype(metadata, mutations=mutations, copy_number=copy_number, traits=traits)
    tables = (expression, dependency, drugs, samples, *as_list(mutations), copy_number, traits, drug_targets)
    files = [Path(table).expanduser() for table in tables if isinstance(table, str | Path)]
    return Cohort(
        expression=values,
        dependency=outcome,
        lines=metadata,
        reference=reference,
        inputs={path.name: digest(path, "sha256") for path in (*files, *reference.files)},
        notes=[*notes, *read_as],
        genotype=genotype,
    )


def metadata_of(ids: pd.Index, samples: Table | None) -> pd.DataFrame:
    """A row for each of these lines, from the row of ``samples`` that has its id or its name."""
    table = read_lines(pd.DataFrame({"name": ids}, index=ids) if samples is None else samples)
    rows = find_lines(ids, table)
    if not any(rows):
        raise InputError(
            f"The metadata names none of the lines: it has {table.index[0]!r}, "
            f"expression has {ids[0]!r}. Put the lines' ids in its first column."
        )
    metadata = table.reindex(rows).set_axis(ids.rename("line"))
    return metadata.assign(name=metadata["name"].fillna(metadata.index.to_series()))


def _read_knock_outs(
    source: Table, cut: float | None, metadata: pd.DataFrame, listed: dict[str, str | None] | None, notes: list[str]
) -> Outcome:
    screens, report = read_dependency(source, cut=cut)
    refuse_upside_down(screens, report.file)
    notes += [*report.lines(), f"{screens.label} is what the model predicts."]
    labels = _match_screens(screens.values.dropna(how="all"), metadata, notes)
    if listed is not None:
        labels = labels[labels.index.isin(listed.values())]
    if len(labels) < FEWEST_LINES:
        raise InputError(
            f"Only {len(labels)} {'' if listed is None else 'of the listed '}lines have both expression and "
            f"dependency, and training needs {FEWEST_LINES}. Check that the files name lines alike: expression "
            f"has {metadata.index[0]!r}, dependency has {screens.values.index[0]!r}."
        )
    return replace(screens, values=labels.sort_index().sort_index(axis="columns"))


def _match_screens(screens: pd.DataFrame, metadata: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """The rows of the lines that have expression, under its ids. R turns ACH-000001 into ACH.000001."""
    found = pd.Series(find_lines(screens.index, metadata), screens.index, dtype="str")
    is_same = found == found.index
    found = found[is_same | (found.notna() & ~found.duplicated(keep=False))]
    notes.append(f"{len(found):,} of the {len(screens):,} screened lines have expression.")
    if renamed := [f"{name} → {line}" for name, line in found.items() if name != line]:
        notes.append(f"Matched {len(renamed):,} of them by another spelling or name: {some(renamed, most=3)}.")
    if lost := list(screens.index.difference(found.index)):
        notes.append(f"Left out for having no expression under that name: {some(lost)}.")
    return screens.loc[found.index].set_axis(found.tolist())
