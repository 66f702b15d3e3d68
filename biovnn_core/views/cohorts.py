"""Views of a user's whole cohort, and its report."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.data.read_reports import count
from biovnn_core.explain.cohorts import PredictedCohort, standing_out
from biovnn_core.explain.contrasts import side_differences, two_sides
from biovnn_core.explain.groupings import find_value, grouping
from biovnn_core.explain.groups import Choice
from biovnn_core.explain.landscape import cohort_map
from biovnn_core.explain.lines import UNKNOWN
from biovnn_core.explain.own_screens import OwnScreen, screen_agreement
from biovnn_core.explain.wording import RESEARCH_ONLY
from biovnn_core.figures import cohorts, contrasts
from biovnn_core.figures.chart import Chart, Table
from biovnn_core.figures.reports import Part, report_html
from biovnn_core.views.names import find_target
from biovnn_core.views.readings import reading_notes

HEAT_MAP_TARGETS, TRACKS = 40, 3
LISTED_TARGETS, DRAWN_SCREENS = 20, 6
CONTRAST_COLUMNS = ["gene", "group_mean", "other_mean", "difference", "score", "q", "auroc", "caveat"]


def kinds(cohort: PredictedCohort) -> list[bool]:
    """The values of the views' ``drugs`` for which the model has targets."""
    return sorted(set(cohort.is_drug))


def _of_kind(cohort: PredictedCohort, table: pd.DataFrame, drugs: bool) -> pd.DataFrame:
    return table[cohort.is_drug[table.index] == drugs]


def heat_map(cohort: PredictedCohort, tracks: Sequence[str] | None = None, *, drugs: bool = False) -> Chart:
    """The samples clustered by their most variable targets, with some annotations: by default, the first three."""
    varying = _of_kind(cohort, cohort.variation, drugs).query("caveat == '' and deviation > 0")
    if varying.empty:
        raise InputError("No target that this model can predict varies among these samples.")
    titles = cohort.groups.columns[:TRACKS] if tracks is None else [grouping(cohort.groups, one).name for one in tracks]
    return cohorts.heat_map(cohort.predictions[varying.index[:HEAT_MAP_TARGETS]], cohort.groups[titles], drugs=drugs)


def sample_map(cohort: PredictedCohort, column: str | None = None) -> Chart:
    """The samples among the cell lines, coloured by an annotation."""
    return cohorts.sample_map(cohort_map(cohort), grouping(cohort.groups, column) if column else None)


def comparison(
    cohort: PredictedCohort, choice: Choice, against: Choice | None = None, *, drugs: bool = False
) -> tuple[Chart, pd.DataFrame]:
    """The volcano of one group against another, and the table of all targets, genes and drugs alike."""
    group, other, notes = two_sides(cohort, choice, against)
    table = side_differences(cohort, group, other)
    chart = contrasts.prediction_volcano(
        _of_kind(cohort, table, drugs), f"{group.label} against {other.label}", drugs=drugs
    )
    if any(kind in cohort.samples.measurements for kind in cohort.model.genotype_kinds):
        notes.append(
            "The model was given the samples' genotype, so groups that follow it differ partly by construction."
        )
    return replace(chart, caption=" ".join([chart.caption, *notes])), table


def by_group(cohort: PredictedCohort, target: str, column: str | pd.Series) -> Chart:
    """One target's predictions by an annotation, or by any groups of the samples."""
    target = find_target(cohort.model, target)
    groups = grouping(cohort.groups, column) if isinstance(column, str) else column
    typical = float(cohort.typical[target])
    return contrasts.target_by_group(cohort.predictions[target], groups, typical, drugs=cohort.is_drug[target])


def outstanding(cohort: PredictedCohort, sample: str, *, drugs: bool = False) -> tuple[Chart, Chart]:
    """What stands out in a sample against the other samples, and against the cell lines."""
    table, others = _of_kind(cohort, standing_out(cohort, sample), drugs), len(cohort.predictions) - 1
    by_lines = table.sort_values("excess", ascending=False).sort_values(
        "caveat", key=lambda why: why != "", kind="stable"
    )
    draw = partial(contrasts.leading_targets, drugs=drugs)
    return (
        draw(table, f"Against the {count(others, 'other sample')}", f"What sets {sample} apart from its own cohort."),
        draw(by_lines, "Against cell lines", f"What sets {sample} apart from cell lines. Its cohort may share it."),
    )


def agreement(screen: OwnScreen) -> Table:
    """How each screened sample's predictions held, with the totals in words."""
    table = screen_agreement(screen)
    total = table.sum()
    caption = (
        f"In {count(len(table), 'screened sample')}, {total['hits']:.0f} of {total['picks']:.0f} picks were needed. "
        f"The model expected {total['predicted_hits']:.0f}, and typical lines give {total['typical_hits']:.0f}. "
        "The 95% range takes picks as independent, and genes of one pathway are not. AUROC is across targets, and is "
        "high for any model that knows the essential genes: only its lead over the typical line's is about the sample. "
        "None of this tests a single target."
    )
    return Table("Agreement with your screen", caption, table)


def overlay(screen: OwnScreen, sample: str) -> Chart:
    """One sample's screen over its predictions."""
    outcome = screen.outcome
    cut = None if outcome.kind == "call" else outcome.scale_of("").cut
    return contrasts.screen_overlay(screen.against_predictions(sample), sample, outcome.label, cut)


def usual_value(column: pd.Series) -> str:
    """The group to start with: the smaller of two, as that is usually the altered one, or else the largest."""
    sizes = column[column != UNKNOWN].value_counts()
    return sizes.index[-1 if len(sizes) == 2 else 0]


def cohort_report(
    cohort: PredictedCohort,
    where: Sequence[str] = (),
    *,
    against: str | None = None,
    tracks: Sequence[str] | None = None,
    screen: OwnScreen | None = None,
) -> bytes:
    """The overview, some comparisons and any screen, as one offline page.

    ``where`` lists groups as ``"COLUMN=VALUE"``. By default there is one for each of the first three annotations.
    """
    model, groups = cohort.model, cohort.groups
    cohort.require_several()
    for choice in where:
        two_sides(cohort, choice, against)  # What the user named must not be passed over in silence.
    where = where or [f"{title}={usual_value(groups[title])}" for title in groups.columns[:TRACKS]]
    sections: list[Callable[[], list[Part]]] = [partial(_overview, cohort, tracks, drugs) for drugs in kinds(cohort)]
    sections.append(lambda: [sample_map(cohort, next(iter(tracks or groups.columns), None))])
    sections += [partial(_contrast, cohort, choice, against, drugs) for choice in where for drugs in kinds(cohort)]
    parts: list[Part] = [RESEARCH_ONLY, " ".join([*reading_notes(model, cohort.samples), *cohort.notes])]
    for section in sections:
        try:
            parts += section()
        except InputError as error:
            parts.append(str(error))
    if screen:
        parts += [" ".join(screen.notes), agreement(screen)]
        parts += [overlay(screen, sample) for sample in screen.outcome.values.index[:DRAWN_SCREENS]]
    return report_html(f"Predicted dependencies of {len(cohort.predictions):,} samples", model.provenance, parts)


def shared(cohort: PredictedCohort, *, drugs: bool = False) -> Table:
    """What the cohort as a whole is predicted to need more than cell lines do."""
    return Table(
        "What the cohort has in common",
        "Mean predicted probability in the samples and in the screened cell lines.",
        _of_kind(cohort, cohort.against_lines, drugs).query("caveat == ''").head(LISTED_TARGETS),
        ["gene", "in_cohort", "typical", "excess", "auroc"],
    )


def _overview(cohort: PredictedCohort, tracks: Sequence[str] | None, drugs: bool) -> list[Part]:
    return [heat_map(cohort, tracks, drugs=drugs), shared(cohort, drugs=drugs)]


def _contrast(cohort: PredictedCohort, choice: str, against: str | None, drugs: bool) -> list[Part]:
    chart = comparison(cohort, choice, against, drugs=drugs)[0]
    listed = Table(f"First for {choice}", "Ranked by score.", chart.table.head(LISTED_TARGETS), CONTRAST_COLUMNS)
    return [chart, listed, by_group(cohort, chart.table.index[0], find_value(cohort.groups, choice)[0])]
