"""Commands that use, score and manage stored models."""

import json
import os
import runpy
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from biovnn_core.cli.shared import (
    Figure,
    Name,
    open_model,
    print_table,
    say,
    write_chart,
    write_table,
)
from biovnn_core.common.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from biovnn_core.evaluation.report import Evaluation
    from biovnn_core.model.model import Model

app = typer.Typer()
LaterExpression = Annotated[Path | None, typer.Option(help="A later release's expression: score on its new lines.")]
LaterDependency = Annotated[Path | None, typer.Option(help="That release's dependency.")]
LaterSamples = Annotated[Path | None, typer.Option(help="That release's metadata: lineages and patients of its lines.")]


@app.command("app", context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def dashboard(context: typer.Context) -> None:
    """Open the dashboard. Other options go to Streamlit."""
    from biovnn_core.common.paths import APP

    # In this process, so that a signal reaches the server. Windows has no true exec, and its stand-in splits paths.
    sys.argv = ["streamlit", "run", str(APP), *context.args]
    runpy.run_module("streamlit", run_name="__main__")


@app.command()
def evaluate(
    name: Name,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    genes: Annotated[Path | None, typer.Option(help="Write each gene's accuracy and verdict to this table.")] = None,
    forest: Annotated[
        bool, typer.Option("--forest", help="Add DepMap's forest recipe to the stored evaluation (slow).")
    ] = False,
    expression: LaterExpression = None,
    dependency: LaterDependency = None,
    samples: LaterSamples = None,
) -> None:
    """Accuracy on held-out lines, beside the baselines."""
    model = open_model(name)
    if forest and "forest" not in model.evaluation.methods.index:
        from biovnn_core.model.outputs import line_outputs
        from biovnn_core.storage import store
        from biovnn_core.training.scoring import score

        outputs = line_outputs(model.networks, model.final, model.folds, model.inputs, with_values=True)
        evaluation = score(outputs, model.dataset, model.manifest, forest=True)
        model = store.update(replace(model, evaluation=evaluation))
    evaluation = model.evaluation
    if later := _later(expression, dependency, samples):
        from biovnn_core.explain.controls import later_release

        evaluation = later_release(model, *later, samples=samples)[0]
    if genes:
        write_table(model, _genes(model, evaluation), genes)
    if as_json:
        print(
            json.dumps(
                _summary(model, evaluation) | {"methods": json.loads(evaluation.methods.to_json(orient="index"))},
                indent=2,
            )
        )
    else:
        print_evaluation(model, evaluation)
        if model.manifest.report:
            print("\nTraining report:", *model.manifest.report, sep="\n")


@app.command()
def compare(
    names: Annotated[list[str], typer.Argument(help="A model, then its controls.")],
    expression: LaterExpression = None,
    dependency: LaterDependency = None,
    samples: LaterSamples = None,
    out: Annotated[Path | None, typer.Option(help="Write each fold's scores to this table.")] = None,
    figure: Figure = None,
) -> None:
    """Test a model against others trained on the same lines, on the targets that they share."""
    import pandas as pd

    from biovnn_core.explain import controls
    from biovnn_core.figures.performance import fold_chart

    first, *others = models = [open_model(name) for name in dict.fromkeys(names)]
    calls = controls.shared_calls(first, others)
    later = _later(expression, dependency, samples)
    if later and any(set(other.measured.values.index) != set(first.measured.values.index) for other in others):
        raise InputError("These models learnt from different lines, so a later release's new lines are not the same.")
    folds = pd.concat(
        controls.later_release(model, *later, samples=samples, targets=calls.columns)[1]
        if later
        else controls.fold_scores(model, calls)
        for model in models
    )
    print_table(controls.compare_folds(folds).T.dropna(how="all"))
    for note in controls.caveats(models, calls, later=bool(later)):
        say(note)
    if out or figure:
        write_chart(first, fold_chart(folds, "per_gene_auroc"), out or Path(os.devnull), figure)


@app.command()
def models() -> None:
    """List the stored models and the unfinished runs."""
    from biovnn_core.runs.background import runs
    from biovnn_core.storage import store

    readable, damaged = store.catalogue()
    for name, manifest in readable.items():
        print(f"{name}\t{manifest.kind}\t{manifest.created:%Y-%m-%d %H:%M} UTC")
    for message in damaged.values():
        say(message)
    for run in runs():
        say(f"Run {run.name} is {'training' if run.running else 'stopped'}: {run.status.error or run.status.step}")


@app.command()
def delete(name: Name) -> None:
    """Remove a stored model or a stopped run; a name that belongs to both is refused."""
    from biovnn_core.runs.background import discard, is_unfinished
    from biovnn_core.storage import store

    has_run = is_unfinished(name)
    if has_run and store.exists(name):
        raise InputError(
            f"Both a model and an unfinished run are named {name!r}, so nothing was removed. "
            f"`biovnn discard {name}` removes the run and keeps the model; after it, this command removes the model."
        )
    if has_run:
        discard(name)
        say(f"Discarded the run {name}.")
    else:
        store.delete(name)
        say(f"Deleted the model {name}.")


@app.command()
def export(
    name: Name,
    file: Annotated[Path, typer.Argument(help="The file to write, ending in .biovnn.")],
    replace: Annotated[bool, typer.Option("--replace", help="Replace the file if it exists.")] = False,
) -> None:
    """Write a model as one file, for a colleague. It holds the lines' measurements too."""
    from biovnn_core.storage.archive import export_model

    with naming_replace():
        export_model(open_model(name), file, replace=replace)
    say(f"Exported {name} to {file}.")


@app.command("import")
def import_file(
    file: Annotated[Path, typer.Argument(help="An exported model.")],
    name: Annotated[str | None, typer.Option(help="Its name in the store; by default, the file's.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Replace a model of this name.")] = False,
) -> None:
    """Store a model that was exported."""
    from biovnn_core.storage.archive import import_model

    with naming_replace():
        model = import_model(file, name, replace=replace)
    say(f"Imported {model.provenance}")


@contextmanager
def naming_replace() -> Iterator[None]:
    """Add to the refusal of a name that is taken how a command asks to replace it."""
    from biovnn_core.storage.store import NameTaken

    try:
        yield
    except NameTaken as error:
        raise NameTaken(f"{str(error).removesuffix('.')} (--replace).") from None


def print_evaluation(model: Model, evaluation: Evaluation) -> None:
    """Show a model's size, its scores and its verdicts."""
    from biovnn_core.explain.wording import scope_sentence, values_sentence

    summary = _summary(model, evaluation)
    print(model.provenance)
    # The additive network's count is of dual coefficients, which say nothing of its size.
    sizes = ["pathways", "features", "targets", *(["parameters"] if model.architecture.follows_paper else [])]
    print(", ".join(f"{summary[size]:,} {size}" for size in sizes), end="\n\n")
    print_table(evaluation.methods)
    print(f"\n{scope_sentence(model, evaluation)}")
    if "pearson_r" in evaluation.methods:
        print(values_sentence(model))
    for verdict, count in _genes(model, evaluation)["verdict"].value_counts().items():
        print(f"{count:6,}  {verdict}")


def _later(expression: Path | None, dependency: Path | None, samples: Path | None) -> tuple[Path, Path] | None:
    if expression and dependency:
        return expression, dependency
    if expression or dependency or samples:
        raise InputError("Scoring on a later release needs both --expression and --dependency.")
    return None


def _genes(model: Model, evaluation: Evaluation) -> pd.DataFrame:
    """The model's own table also has the verdicts that rest on values."""
    return model.targets if evaluation is model.evaluation else evaluation.genes


def _summary(model: Model, evaluation: Evaluation) -> dict[str, object]:
    manifest, genes = model.manifest, _genes(model, evaluation)
    return {
        "name": model.name,
        "architecture": manifest.settings.architecture,
        "simulated": manifest.simulated,
        "pathways": len(model.hierarchy),
        "features": len(model.blueprint.features),
        "targets": len(model.blueprint.targets),
        "parameters": manifest.parameters,
        "epochs": [len(history) for history in manifest.history],
        "training_pairs_per_second": manifest.pairs / manifest.seconds,
        "lines_scored": int((genes["dependent"] + genes["nondependent"]).max()),
        "targets_scored": int(genes["scored"].sum()),
        "class_cut": evaluation.class_cut,
        "predictable": int(genes["predictable"].sum()),
        "beat_lineage": int(genes["beats_lineage"].sum()) if "lineage_mean" in evaluation.methods.index else None,
        "report": manifest.report,
    }
