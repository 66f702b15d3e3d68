"""Every address that data is downloaded from, with the size and hash that its publisher gives."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Remote:
    """A file to download.

    Attributes
    ----------
    role
        What it gives a model.
    urls
        Its addresses, in the order to try them.
    size, hash
        In bytes, and as ``algorithm:digest``; None where unknown.
    """

    name: str
    role: str
    urls: tuple[str, ...]
    size: int | None
    hash: str | None
    publisher: str
    licence: str


DEPMAP_ROLES = ("expression", "dependency", "samples", "mutations", "mutations", "traits", "copy_number")


def _depmap(*files: tuple[str, int, int, str], roles: tuple[str, ...] = DEPMAP_ROLES) -> list[Remote]:
    """A release from the name, figshare id, size and md5 of each file, in the order of ``roles``."""
    return [
        Remote(
            name,
            role,
            tuple(f"{base}/{key}" for base in FIGSHARE),
            size,
            f"md5:{md5}",
            "DepMap, Broad Institute",
            "CC BY 4.0",
        )
        for role, (name, key, size, md5) in zip(roles, files, strict=False)
    ]


def _reactome(name: str, role: str, sha256: str | None = None) -> Remote:
    url = f"https://download.reactome.org/{REACTOME_RELEASE}/{name}"
    return Remote(name, role, (url,), None, sha256 and f"sha256:{sha256}", "Reactome", "CC0")


def _dgidb(name: str, role: str, size: int | None = None, sha256: str | None = None) -> Remote:
    url = f"https://github.com/dgidb/dgidb-data/releases/download/{DGIDB_RELEASE}/{name}"
    return Remote(name, role, (url,), size, sha256 and f"sha256:{sha256}", "DGIdb", "each source's own terms")


FIGSHARE = ("https://ndownloader.figshare.com/files", "https://api.figshare.com/v2/file/download")
DEFAULT_RELEASE = "24Q4"
REACTOME_RELEASE = "97"
DGIDB_RELEASE = "2026-06b"

_TPM = "OmicsExpressionProteinCodingGenesTPMLogp1.csv"
RELEASES = {
    "19Q3": _depmap(
        ("CCLE_expression.csv", 16757690, 291359710, "f04ccb854b97e17b38def7bee479b803"),
        ("Achilles_gene_dependency.csv", 16757660, 184603656, "5e1c810345ce2688394211939f0f3538"),
        ("sample_info.csv", 16757723, 344703, "bed914512d6d6f26bae19986caae9d07"),
    ),
    "20Q2": _depmap(
        ("CCLE_expression.csv", 22897976, 386571085, "72ec057ef348693313c2c4eaf548a2d7"),
        ("Achilles_gene_dependency.csv", 22629071, 285379422, "bed2e161adfdcd2673af5dc4cce589cc"),
        ("sample_info.csv", 22629137, 362941, "449514d879d0eb65838cb816a2efd420"),
    ),
    "24Q2": _depmap(
        (_TPM, 46490878, 460868099, "f00c434db50d811544ac4d047003979f"),
        ("CRISPRGeneDependency.csv", 46489021, 412265681, "6aaa6c239dfb4060e5a68906644d9f69"),
        ("Model.csv", 46489732, 559182, "e5b60d1ce7636542d93f45494019eded"),
    ),
    "24Q4": _depmap(
        (_TPM, 51065489, 506628654, "71794802b750ce77c422dad0720a40af"),
        ("CRISPRGeneEffect.csv", 51064667, 428678699, "6edf7ade09b9b34199210b559d4745d3"),
        ("Model.csv", 51065297, 645696, "675210d17675f3517b0ce39a3c274f16"),
        ("OmicsSomaticMutationsMatrixHotspot.csv", 51065750, 4210723, "a5aeb1deef897ead3c955c372148d840"),
        ("OmicsSomaticMutationsMatrixDamaging.csv", 51065747, 147655356, "cb20fdbe1cf3b9b0d8ed4f53e1f399b6"),
        ("OmicsSignatures.csv", 51065726, 131912, "14bdb13656a584dab52e2959a1e11c5a"),
        ("OmicsCNGene.csv", 51065324, 1394554236, "4696565fa74dc805983bc278b4a41802"),
    ),
}
# The secondary screen of PRISM 19Q4, which serves with any release.
PRISM = _depmap(
    ("secondary-screen-dose-response-curve-parameters.csv", 20237739, 264340589, "e629b9d505ad3d6bf65fde96f1c54bee"),
    roles=("drug_screen",),
)
REFERENCE = [
    _reactome(
        "ReactomePathways.gmt.zip", "pathways", "8c1dbc8578431da5d2d5118262718c60b553a9be3398e93658daa069e4a9afd4"
    ),
    _reactome("ReactomePathwaysRelation.txt", "relations"),
    _reactome("ReactomePathways.txt", "names"),
    _reactome("NCBI2ReactomeReactions.txt", "reactions"),
    _dgidb("interactions.tsv", "drugs", 16163629, "5a798ffdaddd775b8409fa22509d77d55c663ca84625808617a78b1fc75dcc9e"),
    _dgidb("categories.tsv", "categories"),
]
