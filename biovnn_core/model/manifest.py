"""What a stored model says about itself."""

from datetime import UTC, datetime
from importlib.metadata import version
from uuid import uuid4

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from biovnn_core.architectures.record import Architecture
from biovnn_core.architectures.registry import ARCHITECTURES
from biovnn_core.common.progress import Epoch
from biovnn_core.common.settings import Settings

FORMAT = 2
SIMULATED_NOTICE = "Simulated data: not for biological conclusions"


def _versions() -> dict[str, str]:
    return {package: version(package) for package in ("biovnn-explorer", "torch", "numpy", "pandas")}


class Manifest(BaseModel):
    """A model's provenance: small, and readable without torch.

    Attributes
    ----------
    trained_in_format
        A model that was upgraded lacks whatever its own format never stored.
    id
        New for each trained model, so that nothing cached for one is shown for its replacement.
    inputs
        The sha256 of each input file.
    report
        How those were read, what was matched and lost, and what was chosen to learn from.
    replication
        How many near-identical lines a screened line is one of, on average. Tests widen their variance by it.
    data
        A hash of the numbers, genes and wiring that it was trained on.
    split
        A hash of its labels and folds. Models that share it can be compared.
    history
        Each fold's epochs; empty for the additive network, which is solved in closed form.
    pairs, seconds
        The labelled (line, gene) pairs that fitting went through, over all folds and epochs, and its time.
    checksums
        The CRC-32 of each of the model's other files.
    """

    model_config = ConfigDict(frozen=True)

    format: int = FORMAT
    trained_in_format: int = FORMAT
    id: str = Field(default_factory=lambda: uuid4().hex)
    created: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
    versions: dict[str, str] = Field(default_factory=_versions)
    settings: Settings
    simulated: bool
    inputs: dict[str, str]
    report: list[str] = []
    replication: float = 1.0
    data: str
    split: str
    device: str
    parameters: int
    history: list[list[Epoch]]
    pairs: int
    seconds: float
    checksums: dict[str, int] = {}

    @property
    def architecture(self) -> Architecture:
        """The record of the settings' architecture."""
        return ARCHITECTURES[self.settings.architecture]

    @property
    def kind(self) -> str:
        """The architecture, and whatever makes the model a control or a demo."""
        marks: list[str] = [self.settings.architecture]
        if self.settings.shuffle:
            marks.append(f"{self.settings.shuffle:.0%} random groups")
        if self.simulated:
            marks.append("simulated")
        return ", ".join(marks)
