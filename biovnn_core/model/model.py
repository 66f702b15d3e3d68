"""The one object that users hold: DataFrames in, DataFrames out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from torch import Tensor

from biovnn_core.architectures.base import Blueprint, Network
from biovnn_core.architectures.record import Architecture
from biovnn_core.common.errors import InputError, unknown
from biovnn_core.data.drug_names import find_gene_or_drug
from biovnn_core.data.expression import Expression, read_expression
from biovnn_core.data.features import COPY_NUMBER, EXPRESSION, MUTATION, TRAIT
from biovnn_core.data.genotype import Table, as_list, read_genotype
from biovnn_core.data.lines import find_line
from biovnn_core.data.outcomes import Outcome
from biovnn_core.evaluation.report import Evaluation
from biovnn_core.evaluation.strength import judged_by_strength
from biovnn_core.io.sources import Source
from biovnn_core.model.corrections.corrector import Corrector, Overrule
from biovnn_core.model.dataset import HELD_OUT, NEW, Dataset
from biovnn_core.model.gene_drugs import DRUG_NOTICE, drug_lists, rank_drugs
from biovnn_core.model.manifest import SIMULATED_NOTICE, Manifest
from biovnn_core.model.outputs import SAMPLES_AT_ONCE, mean_probability, predict_values
from biovnn_core.model.preprocessing import Preprocessing, Samples
from biovnn_core.reference.hierarchy import Hierarchy

ESSENTIAL_SHARE = 0.9


@dataclass(frozen=True, eq=False)
class Profile:
    """One line or sample, ready to explain: its inputs as one row, and the networks that may speak for it.

    ``expression`` is of all its genes, as they were given. ``tissue`` says that an infiltrate was taken out of it.
    """

    name: str
    line: str | None
    status: str
    inputs: Tensor
    networks: list[Network]
    expression: pd.Series
    tissue: bool = False

    @property
    def label(self) -> str:
        """The name, with how the prediction was made."""
        return f"{self.name} ({self.status.lower()})"


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Fitted networks over their dataset. Make one with ``train`` or ``load``.

    Attributes
    ----------
    inputs
        The dataset's lines × features, as the networks take them.
    networks, refit
        Each fold's network, and where the architecture refits, one more, fitted on all screened lines.
    predictions
        Probabilities, lines × targets. A line that a fold held out has that fold's prediction.
    druggable
        The targets with a DGIdb category and an interaction; None without DGIdb.
    """

    name: str
    manifest: Manifest
    blueprint: Blueprint
    dataset: Dataset
    preprocessing: Preprocessing
    inputs: Tensor
    networks: list[Network]
    refit: Network | None
    predictions: pd.DataFrame
    evaluation: Evaluation
    reactions: pd.DataFrame
    drugs: pd.DataFrame
    druggable: frozenset[str] | None

    def __repr__(self) -> str:
        return f"<{self.provenance}>"

    @property
    def lines(self) -> pd.DataFrame:
        """The lines' metadata, the screened ones first."""
        return self.dataset.lines

    @property
    def folds(self) -> np.ndarray:
        """The fold that held out each screened line, or -1."""
        return self.dataset.folds

    @property
    def status(self) -> pd.Series:
        """How each line's prediction was made."""
        return self.dataset.status

    @property
    def expression(self) -> pd.DataFrame:
        """Lines × all genes, as they were given."""
        return self.dataset.measurements[EXPRESSION]

    @property
    def measured(self) -> Outcome:
        """The screened lines' dependency on the targets."""
        return self.dataset.outcome

    @property
    def architecture(self) -> Architecture:
        """What kind of networks these are."""
        return self.manifest.architecture

    @property
    def hierarchy(self) -> Hierarchy:
        """The pathways that the network is wired by."""
        return self.blueprint.hierarchy

    @property
    def final(self) -> list[Network]:
        """The networks whose mean log-odds is a new sample's prediction."""
        return self.networks if self.refit is None else [self.refit]

    @property
    def all_networks(self) -> list[Network]:
        """The folds' networks, then the refit if there is one."""
        return self.networks if self.refit is None else [*self.networks, self.refit]

    @property
    def provenance(self) -> str:
        """A line for exports that names the model and its data."""
        manifest = self.manifest
        files = ", ".join(f"{name} ({digest[:8]})" for name, digest in list(manifest.inputs.items())[:2])
        source = (
            f"BioVNN model {self.name} ({manifest.kind}; {manifest.id[:8]}, "
            f"{manifest.created:%Y-%m-%d}). {SIMULATED_NOTICE if manifest.simulated else files or 'Data from tables'}."
        )
        return f"{source} {DRUG_NOTICE}" if self.measured.drugs else source

    @cached_property
    def targets(self) -> pd.DataFrame:
        """By gene or drug: how often it is a dependency, its held-out accuracy and verdict, and its drugs."""
        table = self.evaluation.genes.copy()
        table.insert(0, "dependent_share", self.measured.calls.mean().astype(float))
        is_drug = table.index.isin(self.measured.drugs)
        if is_drug.any():
            table.insert(0, "kind", np.where(is_drug, "drug", "gene"))
            table["target_genes"] = [", ".join(sorted(self.measured.genes_behind(name))) for name in table.index]
            table["target_genes"] = table["target_genes"].where(is_drug, "")
        table["common_essential"] = (table["dependent_share"] >= ESSENTIAL_SHARE) & ~is_drug
        if self.has_values.any():
            table["mean_value"] = self.measured.values.mean().where(self.has_values)
            table = judged_by_strength(table)
        table["druggable"] = table.index.isin(self.druggable or ())
        table["drugs"] = drug_lists(self.gene_drugs).reindex(table.index).fillna("")
        return table

    @cached_property
    def gene_drugs(self) -> pd.DataFrame:
        """Every gene's drugs, best first."""
        return rank_drugs(self.dataset, self.drugs)

    @cached_property
    def has_values(self) -> pd.Series:
        """By target, whether its value is predicted too: gene effect, or a drug's response."""
        return self.evaluation.genes.reindex(columns=["interval_coverage"])["interval_coverage"].notna()

    def find_target(self, name: str) -> str:
        """The target that a symbol, old symbol or id stands for, or a drug's name in any case and punctuation."""
        found = find_gene_or_drug(name, self.dataset.screen.values.columns, self.measured.drugs)
        if found not in self.predictions.columns:
            raise InputError(f"{found} is a known gene and was screened, but is no target. why_no_target says why.")
        return found

    def target_position(self, name: str) -> int:
        """A target's place on the networks' axis."""
        return self.predictions.columns.get_loc(self.find_target(name))

    def find_line(self, name: str) -> str:
        """The id of the line that an id or any spelling of a name stands for."""
        return find_line(name, self.lines)

    def find_pathway(self, name: str) -> str:
        """The id of the one pathway with this id or name, in any case and spacing."""
        names, wanted = self.hierarchy.names, name.casefold().split()
        if name in names:
            return name
        found = [key for key, title in names.items() if wanted in (key.casefold().split(), title.casefold().split())]
        if len(found) > 1:
            raise InputError(f"Several pathways are named {name!r}: {', '.join(found)}. Give the id.")
        if not found:
            raise unknown("pathway", name, names if name.upper().startswith("R-") else names.values())
        return found[0]

    def require_pathways(self) -> None:
        """Refuse to explain a network that has none."""
        if "pathways" not in self.architecture.explains:
            raise InputError(f"{self.name} is a dense control. It has no pathways to explain its predictions by.")

    @property
    def has_drivers(self) -> bool:
        """Whether its networks name drivers. Those of format 1 never looked for any."""
        return "drivers" in self.architecture.explains and self.manifest.trained_in_format > 1

    def require_drivers(self) -> None:
        """Say why a model has no drivers, and how to get them."""
        if "drivers" not in self.architecture.explains:
            raise InputError(f"{self.name} follows the paper, which has no drivers. The additive architecture does.")
        if not self.has_drivers:
            raise InputError(
                f"{self.name} was trained by version 0.1, which did not look for drivers. It predicts as before. "
                "To get them, train it again from its files and let the new model replace it."
            )

    def inputs_of(self, rows: np.ndarray) -> Tensor:
        """The inputs of a usual set of lines, such as a fold: always one tensor, so a network keeps its work on it."""
        if (key := rows.tobytes()) not in self._kept_inputs:
            self._kept_inputs[key] = self.inputs[rows]
        return self._kept_inputs[key]

    @cached_property
    def _kept_inputs(self) -> dict[bytes, Tensor]:
        return {}

    def profile(self, name: str, samples: Samples | None = None) -> Profile:
        """A line of the cohort or, if ``samples`` are given, one of those."""
        if samples is not None:
            if name not in samples.coverage.index:
                raise unknown("sample", name, samples.coverage.index)
            inputs = samples.inputs[[samples.coverage.index.get_loc(name)]]
            expression, tissue = samples.measurements[EXPRESSION].loc[name], bool(samples.findings.at[name, "tissue"])
            return Profile(name, None, NEW, inputs, self.final, expression, tissue)
        row = self.lines.index.get_loc(self.find_line(name))
        status = self.status.iloc[row]
        networks = [self.networks[self.folds[row]]] if status == HELD_OUT else self.final
        line, expression = self.lines.index[row], self.expression.iloc[row]
        return Profile(self.lines["name"].iloc[row], line, status, self.inputs[[row]], networks, expression)

    @cached_property
    def corrector(self) -> Corrector:
        """What finds and removes length bias and infiltrate in new samples."""
        return self.preprocessing.corrector(self.inputs)

    @property
    def genotype_kinds(self) -> list[str]:
        """The kinds of measurement besides expression that it was trained with."""
        return [kind for kind in self.dataset.measurements if kind != EXPRESSION]

    def read_samples(
        self,
        *sources: Source | pd.DataFrame | Samples,
        mutations: Table | Sequence[Table] | None = (),
        copy_number: Table | None = None,
        traits: Table | None = None,
        tissue: bool | None = None,
        length_bias: bool | None = None,
        shrink: bool = True,
    ) -> Samples:
        """Read new samples in any unit. Each is ranked, checked and corrected on its own.

        Parameters
        ----------
        sources
            Their expression; or samples that were read before, to prepare them again with other options.
        mutations, copy_number, traits
            Genotype for any of them, as ``read_genotype`` takes it, if the model was trained with that kind.
        tissue, length_bias
            Whether they hold stroma and immune cells, and whether their values grow with gene length, as counts do.
            By default, both are found out for each sample.
        shrink
            Be less confident about a sample from another platform.

        >>> model.read_samples("tumours.tsv", mutations="tumours.maf").findings["infiltrate"]
        """
        for kind, given in {MUTATION: mutations, COPY_NUMBER: copy_number, TRAIT: traits}.items():
            if as_list(given) and kind not in self.genotype_kinds:
                raise InputError(
                    f"{self.name} was trained without {kind.replace('_', ' ')} data, so it cannot use any. "
                    "Leave that file out, or train a model with such a file for the cell lines."
                )
        if len(sources) == 1 and isinstance(before := sources[0], Samples):
            read = Expression(before.measurements[EXPRESSION], before.reports, before.annotations)
            kept = {kind: before.measurements[kind] for kind in self.genotype_kinds if kind in before.measurements}
            notes = before.notes
        else:
            read, kept, notes = read_expression(*sources), {}, []
        genotype, read_as = read_genotype(
            read.values.index, mutations=mutations, copy_number=copy_number, traits=traits
        )
        overrule = Overrule(tissue, length_bias, shrink)
        samples = self.preprocessing.prepare(read, kept | genotype, self.corrector, overrule)
        return replace(samples, notes=[*notes, *read_as])

    def predict(self, *sources: Source | pd.DataFrame | Samples, **options: Any) -> pd.DataFrame:
        """Probabilities of dependency, or of sensitivity to a drug, samples × targets.

        Every row is treated as a new sample. The ``options`` are those of :meth:`read_samples`, such as ``mutations``.
        """
        samples = self._as_samples(sources, options)
        return self._by_sample(samples, mean_probability(self.final, samples.inputs))

    def predict_effect(
        self, *sources: Source | pd.DataFrame | Samples, end: Literal["low", "high"] | None = None, **options: Any
    ) -> pd.DataFrame:
        """Predicted gene effect or drug response in the shape of :meth:`predict`, or one ``end`` of its 80% interval.

        Genes that were learnt from calls or probabilities have none, and are NaN.

        >>> model.predict_effect("tumours.tsv")["Dabrafenib"]
        """
        if not self.has_values.any():
            raise InputError(
                f"{self.name} predicts probabilities alone. For effect sizes, train the additive architecture on gene "
                "effect or on a drug screen."
            )
        samples, part = self._as_samples(sources, options), [None, "low", "high"].index(end)
        return self._by_sample(samples, predict_values(self.final, samples.inputs)[part])

    def spread(self, *sources: Source | pd.DataFrame | Samples, **options: Any) -> pd.DataFrame:
        """How much the networks of all folds disagree on each of :meth:`predict`'s probabilities (deviation)."""
        samples = self._as_samples(sources, options)
        return self._by_sample(samples, self.disagreement(samples.inputs))

    def disagreement(self, inputs: Tensor) -> np.ndarray:
        """The deviation of all networks' probabilities, rows × targets; NaN if there is only one network."""
        networks = self.all_networks
        if len(networks) == 1:
            return np.full((len(inputs), self.predictions.shape[1]), np.nan, np.float32)
        chunks = inputs.split(SAMPLES_AT_ONCE)
        return np.vstack(
            [np.std([mean_probability([net], rows) for net in networks], axis=0, ddof=1) for rows in chunks]
        )

    def _as_samples(self, sources: tuple[Source | pd.DataFrame | Samples, ...], options: dict[str, Any]) -> Samples:
        if len(sources) == 1 and isinstance(sources[0], Samples) and not options:
            return sources[0]
        return self.read_samples(*sources, **options)

    def _by_sample(self, samples: Samples, values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(values, samples.coverage.index.rename("sample"), self.predictions.columns, copy=False)
