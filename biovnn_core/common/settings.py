"""Everything that a user can choose about a training run."""

from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from biovnn_core.common.errors import InputError

Architecture = Literal["additive", "paper", "dense"]
TargetRule = Literal["default", "druggable", "selective", "all"]
PaperRule = Literal["code", "text"]
TARGET_RULES = get_args(TargetRule)


class Settings(BaseModel):
    """Settings of a training run, stored with its model.

    Attributes
    ----------
    architecture
        ``additive`` is our own network, ``paper`` that of Lin & Lichtarge, and ``dense`` their fully
        connected control.
    targets
        A rule or a list of genes. ``default`` is every gene with enough lines in each class for the
        additive network, and the druggable ones for the others.
    folds
        Cross-validation folds. 1 trains a single split that holds out a fifth of the lines.
    shuffle
        The share of gene memberships and hierarchy edges to redraw at random, for the random-groups control.
    max_epochs, patience, batch_size
        For the networks trained by gradient descent, ``paper`` and ``dense``.
    width_rule, mask_rule
        Whether the paper's network follows the authors' code or their text, which differ.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    architecture: Architecture = "additive"
    targets: TargetRule | tuple[str, ...] = "default"
    folds: int = Field(default=5, ge=1, le=20)
    seed: int = Field(default=0, ge=0, lt=2**31)
    shuffle: float = Field(default=0.0, ge=0.0, le=1.0)
    max_epochs: int = Field(default=200, ge=1)
    patience: int = Field(default=2, ge=1)
    batch_size: int = Field(default=2000, ge=2)
    width_rule: PaperRule = "code"
    mask_rule: PaperRule = "code"


def make_settings(**choices: Any) -> Settings:
    """Settings from what a user typed, or a plain message about the first bad value."""
    try:
        return Settings(**choices)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"Bad {problem['loc'][0]} {problem['input']!r}: {problem['msg'].lower()}.") from None
