"""Find the files of a DepMap release in a folder."""

import re
from dataclasses import dataclass
from pathlib import Path

from biovnn_core.common.errors import InputError
from biovnn_core.io.folders import find_file, list_files

# Names that DepMap has used, the preferred first, then a lab's own. Look-alikes such as
# ...BatchCorrected, ...Stranded and ..._full are other data, and match none of them.
EXPRESSION = [
    "OmicsExpressionTPMLogp1HumanProteinCodingGenes",
    "OmicsExpressionProteinCodingGenesTPMLogp1",
    "CCLE_expression",
    "expression",
]
EFFECT = ["CRISPRGeneEffect", "CRISPR_gene_effect", "Achilles_gene_effect", "gene_effect"]
PROBABILITY = ["CRISPRGeneDependency", "CRISPR_gene_dependency", "Achilles_gene_dependency", "dependency"]
DRUGS = ["secondary-screen-dose-response-curve-parameters", r"GDSC2_fitted_dose_response\w*", "drugs"]
SAMPLES = ["Model", "sample_info", "samples"]
# The two matrices are used together, and a list of all mutations only in their absence.
MUTATION_MATRICES = ["OmicsSomaticMutationsMatrixHotspot", "OmicsSomaticMutationsMatrixDamaging"]
MUTATIONS = ["OmicsSomaticMutations", "CCLE_mutations", "mutations"]
TRAITS = ["OmicsSignatures", "OmicsGlobalSignatures", "traits"]
COPY_NUMBER = ["OmicsCNGene", "OmicsCNGeneWGS", "CCLE_gene_cn", "copy_number"]
# Browsers number a second download, and figshare a second upload.
_ENDING = r"(_v\d| ?\(\d+\))?\.(csv|tsv|txt|parquet|xlsx|maf)"


@dataclass(frozen=True)
class Files:
    """The files that a model is trained from."""

    expression: Path
    dependency: Path | None
    samples: Path | None
    mutations: tuple[Path, ...] = ()
    traits: Path | None = None
    copy_number: Path | None = None
    drugs: Path | None = None


def find_files(
    folder: str | Path,
    *,
    expression: Path | None = None,
    dependency: Path | None = None,
    copy_number: bool = False,
    drugs: Path | bool = False,
    effect: bool = True,
) -> Files:
    """Pick expression, dependency, metadata, mutations and traits from a DepMap release, 19Q3 or later.

    Gene effect is preferred to probabilities, since more is learnt from it, unless ``effect`` is off. A file that is
    given is used, and not searched for. Copy number and a drug screen are picked only on request.
    """

    def find(names: list[str]) -> Path | None:
        return find_file(folder, *(name + _ENDING for name in names))

    if expression is None and len(releases := [name for name in EXPRESSION[:3] if find([name])]) > 1:
        raise InputError(
            f"{folder} mixes DepMap releases: it has both {releases[0]} and {releases[1]}. "
            "Keep each release in a folder of its own, or name the files."
        )
    if not (expression := expression or find(EXPRESSION)):
        raise _missing(folder, "expression", EXPRESSION[:3], like="expression")
    screen = find(DRUGS) if drugs is True else drugs or None
    if drugs and not screen:
        raise _missing(folder, "drugs", DRUGS[:1], like="drug|dose|auc|prism|gdsc")
    # A newer screen comes first, whichever its scale.
    pairs = zip(EFFECT, PROBABILITY, strict=True) if effect else zip(PROBABILITY, EFFECT, strict=True)
    if not (dependency := dependency or find([name for pair in pairs for name in pair])) and not screen:
        raise _missing(folder, "dependency", [EFFECT[0], *PROBABILITY[:3]], like="dependency|effect")
    matrices = [path for name in MUTATION_MATRICES if (path := find([name]))]
    mutations = tuple(matrices or filter(None, [find(MUTATIONS)]))
    return Files(
        expression,
        dependency,
        find(SAMPLES),
        mutations,
        find(TRAITS),
        find(COPY_NUMBER) if copy_number else None,
        screen,
    )


def _missing(folder: str | Path, role: str, names: list[str], *, like: str) -> InputError:
    similar = [path.name for path in list_files(folder) if re.search(like, path.name, re.I)]
    hint = f" To use {' or '.join(similar)}, name it with --{role}." if similar else ""
    return InputError(f"{folder} has no {role} file under a DepMap name: {'.csv, '.join(names)}.csv.{hint}")
