"""Refuse files that read well and yet cannot be what they were given as."""

import re

import numpy as np
import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.data.matrices import some
from biovnn_core.data.outcomes import Outcome

# Core subunits of the ribosome, the proteasome, RNA polymerase II and the spliceosome: every line needs them.
CORE_ESSENTIAL = re.compile(r"RP[LS]([3-9]|1[1-9])A?|PSM[AB][1-7]|POLR2[A-I]|SF3[AB][1-3]|SNRP[DEFG][1-3]?")
FEWEST_CORE_GENES = 3
COMPARED_GENES = 200


def refuse_calls(expression: pd.DataFrame) -> None:
    """Refuse a table of calls, mutations or the like in the place of expression."""
    values = pd.unique(expression.head(20).to_numpy().ravel())
    if set(values[~np.isnan(values)]) <= {-2, -1, 0, 1, 2}:
        raise InputError(
            "The table given as expression is not expression: it holds only whole numbers up to 2, as calls of "
            "dependency, mutation or copy number do. Give RNA expression, such as TPM, its logarithm or counts."
        )


def refuse_screen_as_expression(expression: pd.DataFrame, outcome: Outcome) -> None:
    """Refuse expression in which the typical gene tells its own dependency without error. No real one does."""
    calls = outcome.calls.loc[:, outcome.calls.columns.isin(expression.columns)]
    calls = calls.loc[:, (calls.sum() >= 3) & ((1 - calls).sum() >= 3)].iloc[:, :COMPARED_GENES]
    ranks = expression.loc[calls.index, calls.columns].where(calls.notna()).rank()
    auroc = 0.5 + (ranks.where(calls == 1).mean() - ranks.where(calls == 0).mean()) / ranks.count()
    if len(auroc) and (auroc - 0.5).abs().median() > 0.485:
        raise InputError(
            "The table given as expression is not expression, but the screen again: each gene's values tell its own "
            f"dependency without error ({some(list(auroc.index), most=3)}). Give the lines' RNA expression."
        )


def refuse_upside_down(outcome: Outcome, file: str) -> None:
    """Refuse a screen in which the genes that every cell needs are the ones that no line depends on."""
    share = outcome.calls.mean().dropna()
    is_core = share.index.str.fullmatch(CORE_ESSENTIAL)
    core, others = share[is_core], share[~is_core]
    if len(core) >= FEWEST_CORE_GENES and core.median() < 0.1 and others.median() > core.median() + 0.15:
        raise InputError(
            f"{file} looks upside down: hardly a line depends on genes that every cell needs "
            f"({some(sorted(core.index))}), read as {outcome.rule}. In probabilities and calls, 1 must mean dependent; "
            "in gene effect, more negative must. Turn the values round."
        )
