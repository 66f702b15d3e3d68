"""Refuse files that read well and yet cannot be what they were given as."""

import re

import numpy as np
import pandas as pd

from biovnn_core.common.errors import InputError
from biovnn_core.data.outcomes import Outcome
from biovnn_core.data.read_reports import some

# Core subunits of the ribosome, the proteasome, RNA polymerase II and the spliceosome: every line needs them.
CORE_ESSENTIAL = re.compile(r"RP[LS]([3-9]|1[1-9])A?|PSM[AB][1-7]|POLR2[A-I]|SF3[AB][1-3]|SNRP[DEFG][1-3]?")
FEWEST_CORE_GENES = 3
COMPARED_GENES = 200
# A table of fewer genes may have been picked for being unusual, so its distribution tells nothing.
MANY_GENES = 100
SOME_CORE_GENES = 10
SOME_SAMPLES = 20
LOOKED_AT = 100
# No genome has more copies than this of its typical gene.
MOST_COPIES = 8


def some_values(table: pd.DataFrame) -> np.ndarray:
    """The finite values of samples from all over a table."""
    values = _some_samples(table).to_numpy().ravel()
    return values[np.isfinite(values)]


def refuse_calls(expression: pd.DataFrame) -> None:
    """Refuse a table of calls, mutations or copy number in the place of expression."""
    values = pd.unique(expression.head(20).to_numpy().ravel())
    if set(values[~np.isnan(values)]) <= {-2, -1, 0, 1, 2}:
        raise InputError(
            "The table given as expression is not expression: it holds only whole numbers up to 2, as calls of "
            "dependency, mutation or copy number do. Give RNA expression, such as TPM, its logarithm or counts."
        )
    if _is_like_screen(expression) or _is_like_copy_number(expression):
        raise InputError(
            f"The table given as expression is not expression, and looks like {_likeness(expression)}. "
            "Give RNA expression, such as TPM, its logarithm or counts."
        )


def refuse_as_mutations(table: pd.DataFrame, file: str) -> None:
    """Refuse a matrix that holds anything but 0, 1 and 2, or in which genes are mutated that no cell can lose."""
    numbers = table.to_numpy()
    is_other = ~(np.isnan(numbers) | (numbers == 0) | (numbers == 1) | (numbers == 2))
    if is_other.any():
        row, column = np.unravel_index(is_other.argmax(), is_other.shape)
        sign = f"{table.columns[column]} is {numbers[row, column]:g} in {table.index[row]!r}"
    elif _is_like_screen(table):
        sign = "the genes that every cell needs are marked in most samples"
    elif table.shape[1] >= MANY_GENES and np.median(some_values(table)) > 0:
        sign = "most genes are marked in most samples"
    else:
        return
    fault = "has a value that is no call" if _is_like_mutations(table) else f"looks like {_likeness(table)}"
    raise InputError(
        f"{file} is given as mutations, and {fault}: {sign}. Give a MAF, a list of sample, gene "
        "and protein change, or a matrix of 0 for wild type and 1 or 2 for mutated."
    )


def refuse_as_copy_number(table: pd.DataFrame, file: str) -> None:
    """Refuse mutations, a screen or expression in the place of copy number."""
    look = some_values(table)
    if not len(look):
        raise InputError(f"{file} has no finite values. Export it again.")
    is_unlike = table.shape[1] >= MANY_GENES and not _is_like_copy_number(table, is_expected=True)
    if is_unlike or np.median(look) > MOST_COPIES or _is_like_mutations(table) or _is_like_screen(table):
        raise InputError(
            f"{file} is given as copy number, and looks like {_likeness(table)}. Give copy number by gene, as ratios, "
            "log2 ratios, absolute copies or GISTIC's calls from -2 to 2."
        )


def _some_samples(table: pd.DataFrame) -> pd.DataFrame:
    return table.iloc[:: max(1, len(table) // LOOKED_AT)]


def _is_core(table: pd.DataFrame) -> np.ndarray:
    return np.array([CORE_ESSENTIAL.fullmatch(str(gene)) is not None for gene in table.columns.tolist()], bool)


def _likeness(table: pd.DataFrame) -> str:
    if _is_like_screen(table):
        return "a dependency screen"
    if _is_like_mutations(table):
        return "mutations"
    if table.shape[1] < MANY_GENES:
        return "expression" if np.median(some_values(table)) > MOST_COPIES else "expression or copy number"
    return "copy number" if _is_like_copy_number(table, is_expected=True) else "expression"


def _is_like_mutations(table: pd.DataFrame) -> bool:
    look = some_values(table)
    return bool(np.isin(look, [0, 1, 2]).all() and np.median(look) == 0 and not (table.to_numpy() < 0).any())


def _is_like_screen(table: pd.DataFrame) -> bool:
    """Whether the genes that every cell needs stand out as they do in probabilities, calls or gene effect."""
    is_core, look = _is_core(table), some_values(table)
    # Only the Y chromosome is lost in most of many samples, and a twentieth of all genes are needed in most.
    if len(table) >= SOME_SAMPLES and table.shape[1] >= MANY_GENES and abs(np.median(look)) < 0.3:
        is_low = _some_samples(table).median() < -0.6
        if is_low.mean() > 0.04 and np.quantile(look, 0.95) < 0.5:
            return True
    if is_core.sum() < SOME_CORE_GENES or np.median(look) > 0.5:
        return False
    core = table.loc[:, is_core].median().median()
    return bool(core < -0.6 or (core > 0.8 and look.min() >= 0 and look.max() <= 1))


def _is_like_copy_number(table: pd.DataFrame, *, is_expected: bool = False) -> bool:
    """Whether most genes of a sample are near a neutral value, the ribosome's among them. Expression has them high."""
    look = _some_samples(table)
    if look.shape[1] < MANY_GENES:
        return False
    is_core = _is_core(look)
    if is_core.sum() >= SOME_CORE_GENES and look.rank(axis=1, pct=True).loc[:, is_core].median().median() > 0.8:
        return False
    values = some_values(look)
    low, middle, high = np.quantile(values, [0.25, 0.5, 0.75]) if len(values) else (0, 0, 0)
    if (values == values.round()).all() and 1 <= middle <= 6:
        return bool(high - low <= middle and (values == 0).mean() < 0.05)
    if values.min(initial=0) < 0:
        is_called = np.isin(values, [-2, -1, 0, 1, 2]).all()
        return bool(is_called or (abs(middle) < 0.3 and high - low < (1.0 if is_expected else 0.75)))
    # Fractions of copies are rare, and narrow arrays of expression are not, so those pass only where they are expected.
    highest = 4.5 if is_expected else 1.3
    return bool(0.7 < middle < highest and high - low < (0.65 if is_expected else 0.5) * middle)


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
    if len(core) >= SOME_CORE_GENES and core.quantile(0.9) < 0.1:
        raise InputError(
            f"{file} is given as dependency, and looks like mutations or copy number: hardly a line depends on genes "
            f"that every cell needs ({some(sorted(core.index))}). Give probabilities, calls or gene effect."
        )
