"""What every command's outputs must pass before any work is done."""

import inspect
import os
from collections.abc import Callable, Iterator
from functools import wraps
from itertools import combinations
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from biovnn_core.cli.shared import FigureFile, Reading
from biovnn_core.common.errors import InputError
from biovnn_core.common.paths import expand_home, models_dir, runs_dir


def _check_table_name(path: Path) -> None:
    from biovnn_core.io.csv_export import table_format

    table_format(path.name)


def _check_page_name(path: Path) -> None:
    if path.suffix.lower() not in ("", ".html", ".htm"):
        raise InputError(f"{path.name} would hold HTML, so end its name in .html.")


def _check_figure_name(path: Path) -> None:
    from biovnn_core.figures.export import figure_format

    figure_format(path)


def _check_model_file_name(path: Path) -> None:
    from biovnn_core.storage.archive import check_file_name

    check_file_name(path)


# The options that name outputs, in any command or in one, with the check of each one's format.
# Every other path is an input.
OUTPUTS = {
    "out": _check_table_name,
    "spread": _check_table_name,
    "effect": _check_table_name,
    "intervals": _check_table_name,
    "findings": _check_table_name,
    "figure": _check_figure_name,
}
OUTPUTS_OF = {
    "evaluate": {"genes": _check_table_name},
    "report": {"out": _check_page_name},
    "export": {"file": _check_model_file_name},
    "cohort": {"out": _check_page_name},
}
# Each option's type, its default and its help.
FIGURE_OPTIONS: dict[str, tuple[Any, object, str]] = {
    "figure": (Path | None, None, "Also write the figure: .svg, .png, .pdf or offline .html."),
    "width": (Literal["one-column", "two-column"], "two-column", "The figure's width: 89 or 183 mm."),
    "title": (bool, True, "Print the figure's title. It is always in the metadata."),
    "source_line": (bool, True, "Print the line that names the model. It is always in the metadata."),
}
READING_OPTIONS: dict[str, tuple[Any, object, str]] = {
    "mutations": (list[Path] | None, None, "The samples' MAF, list of protein changes or 0/1 matrix. May be repeated."),
    "copy_number": (Path | None, None, "The samples' copy number by gene, on any usual scale."),
    "traits": (Path | None, None, "A table of the samples' traits, such as MSI."),
    "tissue": (bool | None, None, "Whether they hold stroma and immune cells. By default, found out."),
    "length_bias": (bool | None, None, "Whether values grow with gene length. By default, found out."),
    "shrink": (bool, True, "Be less confident about samples from another platform."),
}


def guarded(command: Callable[..., None]) -> Callable[..., None]:
    """The command, with ``~`` expanded in its paths, and refusing any output that would destroy or mislead."""
    checks = OUTPUTS | OUTPUTS_OF.get(command.__name__, {})
    command = _gathering(command, "figure", FIGURE_OPTIONS, _figure_file)
    command = _gathering(command, "reading", READING_OPTIONS, _reading)

    @wraps(command)
    def run(**options: Any) -> None:
        options = {option: _expanded(value) for option, value in options.items()}
        outputs = {option: path for option in checks if isinstance(path := options.get(option), Path)}
        for option, path in outputs.items():
            checks[option](path)
        inputs = [value for option, value in options.items() if option not in outputs]
        _check_places({option: path for option, path in outputs.items() if not _is_stream(path)}, inputs)
        command(**options)

    return run


def _figure_file(figure: Path | None, width: str, title: bool, source_line: bool) -> FigureFile | None:
    return FigureFile(figure, width, title, source_line) if figure else None


def _reading(**options: Any) -> Reading:
    return {name: value for name, value in options.items() if value not in (READING_OPTIONS[name][1], [])}


def _gathering(
    command: Callable[..., None], parameter: str, group: dict[str, tuple[Any, object, str]], make: Callable[..., object]
) -> Callable[..., None]:
    """The command with a ``group`` of options in place of this parameter, if it has it. ``make`` gives its value."""
    if parameter not in inspect.signature(command).parameters:
        return command

    @wraps(command)
    def run(**options: Any) -> None:
        gathered = make(**{name: options.pop(name) for name in group})
        command(**options, **{parameter: gathered})

    parameters = [each for each in inspect.signature(command).parameters.values() if each.name != parameter]
    for name, (kind, default, words) in group.items():
        option = Annotated[kind, typer.Option(help=words, dir_okay=False)]  # type: ignore[valid-type]
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=option))
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def _expanded(value: Any) -> Any:
    if isinstance(value, list):
        return [_expanded(each) for each in value]
    return expand_home(value) if isinstance(value, Path) else value


def _check_places(outputs: dict[str, Path], inputs: list[Any]) -> None:
    for path in outputs.values():
        if any(_same_file(path, file) for file in _files(inputs)):
            raise InputError(f"{path} is one of the input files. Choose another name for the output.")
        folders = _real(path).parents
        # A model's folder may be a link to a shared drive.
        kept = [models_dir(), runs_dir(), *models_dir().glob("*")]
        if any(_same_file(folder, other) for folder in folders for other in kept):
            raise InputError(f"{path} is among the stored models and runs. Choose another folder for the output.")
        if not os.path.isdir(folders[0]):  # noqa: PTH112
            raise InputError(f"Cannot write {path}: there is no folder {folders[0]}.")
    for (one, first), (other, second) in combinations(outputs.items(), 2):
        # Neither may exist yet, and macOS and Windows ignore case.
        if str(_real(first)).casefold() == str(_real(second)).casefold():
            raise InputError(f"--{one} and --{other} both name {first}. Give each a file of its own.")


def _files(value: Any) -> Iterator[Path]:
    """The paths in an option's value. A folder stands for the files in it too."""
    if isinstance(value, list):
        for each in value:
            yield from _files(each)
    elif isinstance(value, Path):
        yield value
        yield from value.glob("*")


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return _real(one) == _real(other)


def _is_stream(path: Path) -> bool:
    """A pipe or a device holds nothing that could be lost."""
    return os.path.exists(path) and not path.is_file() and not path.is_dir()  # noqa: PTH110
