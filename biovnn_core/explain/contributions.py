"""Why this line: its log-odds as a baseline, each driver, and the cell state down to single genes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch

from biovnn_core.architectures.base import LINEAGE, PATHWAY, Driver
from biovnn_core.common.errors import InputError
from biovnn_core.data.features import EXPRESSION, Feature
from biovnn_core.explain.answer import feature_state
from biovnn_core.explain.drivers import LIKELY, carriers, cause_name
from biovnn_core.explain.features import is_yes_or_no
from biovnn_core.model.model import Model, Profile
from biovnn_core.reference.hierarchy import ROOT, Hierarchy

BASELINE, CELL_STATE, OTHERS = "baseline", "cell_state", "others"
SHOWN_PARTS = 12
# An activation this near 0 is within about 0.4 standard deviations of the mean.
AVERAGE = 0.2


class Term(NamedTuple):
    """A driver in one line: its state in words, what each feature adds, and the features that it is named for."""

    name: str
    features: pd.Series
    leading: list[str]
    is_one_feature: bool


class Level(NamedTuple):
    """What one bar opens to. ``parts`` has ``name``, ``kind``, ``contribution``, and whether each ``opens``."""

    names: list[str]
    parts: pd.DataFrame

    @property
    def steps(self) -> pd.DataFrame:
        """The parts to draw: the largest, and the others as one."""
        if len(self.parts) <= SHOWN_PARTS + 1:
            return self.parts
        rest = self.parts.iloc[SHOWN_PARTS:]
        others = _parts([(OTHERS, f"{len(rest):,} others", OTHERS, rest["contribution"].sum(), True)])
        return pd.concat([self.parts.head(SHOWN_PARTS), others])


@dataclass(frozen=True, eq=False)
class Explanation:
    """One prediction taken apart. The baseline and the contributions sum to its log-odds.

    The split is exact for the additive network, and by DeepLIFT's rescale rule for the paper's.

    Attributes
    ----------
    links
        ``pathway_id``, ``gene`` (a feature), its ``contribution``, and the part of that which is ``cell_state``.
    drivers
        Those of the network that made this prediction, by id. None if the model has no drivers.
    inferred
        The genotype features that were not measured, and that the network tells from expression.
    """

    hierarchy: Hierarchy
    baseline: float
    links: pd.DataFrame
    drivers: dict[str, Term] | None
    inferred: frozenset[str]

    @property
    def log_odds(self) -> float:
        """The prediction."""
        return self.baseline + float(self.links["contribution"].sum())

    @cached_property
    def pathways(self) -> pd.DataFrame:
        """By pathway, drivers included: ``name``, its own genes' ``contribution``, and its ``total`` with descendants.

        A child with several parents is shared equally among them.
        """
        return self._by_pathway("contribution")

    @cached_property
    def _cell_state(self) -> pd.DataFrame:
        return self._by_pathway(CELL_STATE)

    def _by_pathway(self, column: str) -> pd.DataFrame:
        hierarchy, ids = self.hierarchy, pd.Index(self.hierarchy.ids, name="pathway_id")
        own = self.links.groupby("pathway_id")[column].sum().reindex(ids, fill_value=0.0)
        totals = own.to_dict()
        for parent, child in hierarchy.relations:
            totals[parent] += totals[child] / len(hierarchy.parents[child])
        return pd.DataFrame({"name": hierarchy.names, "contribution": own, "total": totals}, ids)

    def table(self) -> pd.DataFrame:
        """The baseline, each driver, then what every pathway's own genes add beyond the drivers, largest first."""
        first = _parts([(BASELINE, "Baseline", BASELINE, self.baseline, False)])
        table = pd.concat([first, self._driver_parts(), _largest_first(self._cell_state)])
        return table[["name", "contribution"]].rename_axis("pathway_id")

    def genes(self) -> pd.DataFrame:
        """The baseline, then every feature by its whole ``contribution``, with the ``driver`` that it leads, if any."""
        genes = _largest_first(self.links.groupby("gene")[["contribution"]].sum())
        table = pd.concat([pd.DataFrame({"contribution": self.baseline}, [BASELINE]), genes]).rename_axis("gene")
        if self.drivers is not None:
            led = {label: term.name for term in reversed(self.drivers.values()) for label in term.leading}
            table["driver"] = [led.get(label, "") for label in table.index]
        if self.inferred:
            table["inferred"] = table.index.isin(self.inferred)
        return table

    def open(self, path: Sequence[str] = ()) -> Level:
        """The top level, or the one that is reached by opening these parts in turn. It sums to the last one's bar."""
        if self.drivers is None:
            level = Level([], self._within(ROOT, 1.0))
        else:
            state = _parts([(CELL_STATE, "Cell state", CELL_STATE, self.links[CELL_STATE].sum(), True)])
            level = Level([], pd.concat([self._driver_parts(), state]))
        share = 1.0
        for step in path:
            steps = level.steps[level.steps["opens"]]
            if step not in steps.index:
                raise InputError(f"This prediction has no part {step!r} to open there.")
            kind = steps.at[step, "kind"]
            if kind == OTHERS:
                parts = level.parts.iloc[SHOWN_PARTS:]
            elif kind == CELL_STATE:
                parts = self._within(ROOT, share)
            elif kind == PATHWAY:
                share /= len(self.hierarchy.parents[step])
                parts = self._within(step, share)
            else:
                parts = _largest_first(self._feature_parts((self.drivers or {})[step].features))
            level = Level([*level.names, steps.at[step, "name"]], parts)
        return level

    def _driver_parts(self) -> pd.DataFrame:
        terms = (self.drivers or {}).items()
        rows = [(key, term.name, "driver", term.features.sum(), not term.is_one_feature) for key, term in terms]
        return _largest_first(_parts(rows))

    def _within(self, pathway: str, share: float) -> pd.DataFrame:
        """A share of a pathway's children and own genes."""
        hierarchy, totals = self.hierarchy, self._cell_state["total"]
        children = [
            (child, hierarchy.names[child], PATHWAY, totals[child] / len(hierarchy.parents[child]), True)
            for child in hierarchy.children[pathway]
        ]
        own = self.links[self.links["pathway_id"] == pathway].set_index("gene")[CELL_STATE]
        parts = pd.concat([_parts(children), self._feature_parts(own)])
        return _largest_first(parts.assign(contribution=share * parts["contribution"]))

    def _feature_parts(self, values: pd.Series) -> pd.DataFrame:
        return _parts(
            [
                (label, f"{label} (not measured)" if label in self.inferred else label, "gene", value, False)
                for label, value in values.items()
            ]
        )


def _parts(rows: list[tuple[str, str, str, float, bool]]) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=["id", "name", "kind", "contribution", "opens"])
    return table.astype({"contribution": float, "opens": bool}).set_index("id")


def _largest_first(table: pd.DataFrame) -> pd.DataFrame:
    return table.sort_values("contribution", key=abs, ascending=False, kind="stable")


def explain_prediction(model: Model, gene: str, profile: Profile) -> Explanation:
    """Explain the prediction that is shown for a line or sample; ``model.profile`` gives the ``profile``."""
    model.require_pathways()
    target, networks, labels = model.target_position(gene), profile.networks, pd.Index(model.blueprint.labels)
    shares = torch.cat([network.link_contributions(profile.inputs, target) for network in networks]).double().mean(0)
    link_pathway, link_feature = networks[0].link_pathway.numpy(), networks[0].link_feature.numpy()
    absent = profile.inputs[0].isnan().numpy()
    cell_state, terms = shares.clone(), None
    if model.has_drivers:
        [network], terms = networks, dict[str, Term]()
        activations = network.activate(profile.inputs)[0].double()
        levels = pd.Series(activations.numpy(), labels)
        for driver in network.drivers(target):
            cell_state -= activations[link_feature] * driver.link_weights
            features = (levels * driver.feature_weights.numpy())[driver.feature_weights.numpy() != 0]
            key = f"driver:{cause_name(model, driver.causes[0])}"
            if key in terms:
                features = features.add(terms[key].features, fill_value=0)
            terms[key] = _term(model, driver, features, levels.mask(absent))
    links = pd.DataFrame(
        {
            "pathway_id": pd.Index(model.hierarchy.ids)[link_pathway],
            "gene": labels[link_feature],
            "contribution": shares.numpy(),
            CELL_STATE: cell_state.numpy(),
        }
    )
    baseline = float(np.mean([network.baseline(target) for network in networks]))
    genotype = slice(model.blueprint.expressed, None)
    return Explanation(model.hierarchy, baseline, links, terms, frozenset(labels[genotype][absent[genotype]]))


def _term(model: Model, driver: Driver, features: pd.Series, levels: pd.Series) -> Term:
    """``levels`` are the line's activations, with NaN for what was not measured."""
    kind, name, _ = driver.causes[0]
    label = cause_name(model, driver.causes[0])
    if kind == PATHWAY:
        words, leading = label, list(carriers(driver).index)
    elif kind == LINEAGE:
        words, leading = f"Likeness to {name} lines, by expression", []
    else:
        words, leading = _state(model, Feature(kind, name), levels[label]), [label]
    is_one_feature = len(driver.causes) == 1 and kind not in (PATHWAY, LINEAGE)
    if len(driver.causes) > 1 and kind != PATHWAY:
        words += ", with alternatives"
    if sum(cause.probability for cause in driver.causes) < LIKELY:
        words = f"Hint: {words}"
    return Term(words, features, leading, is_one_feature)


def _state(model: Model, feature: Feature, level: float) -> str:
    if np.isnan(level):
        return f"{feature.label}: not measured" + ("" if feature.kind == EXPRESSION else ", inferred")
    if abs(level) < AVERAGE and not is_yes_or_no(model, feature):
        return f"{feature.label} is about average"
    return feature_state(model, feature, level > 0)
