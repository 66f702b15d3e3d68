"""The ``biovnn`` command. Each command imports what it needs, so that help is instant."""

import gc
import sys

import typer

from biovnn_core.cli import analyses, cohorts, genes, groups, models, samples, training
from biovnn_core.cli.guard import guarded
from biovnn_core.common.errors import InputError

app = typer.Typer(
    help="Predict which genes a cancer depends on from its RNA expression, and see why.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (training, models, samples, analyses, genes, groups, cohorts):
    for command in commands.app.registered_commands:
        command.callback = command.callback and guarded(command.callback)
    app.add_typer(commands.app)


def main() -> None:
    """Run a command; bad input gives one message and a non-zero exit."""
    # At the usual threshold, collecting among the modules being imported costs every command a third of a second.
    gc.set_threshold(50_000)
    try:
        app(prog_name="biovnn")
    except InputError as error:
        sys.exit(f"Error: {error}")
