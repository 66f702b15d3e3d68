"""The one error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something the user can mend. The command line and the pages show its message as it is."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """An error that names a value that was not found, and the nearest ones that exist."""
    by_upper = {option.upper(): option for option in known}
    near = [by_upper[match] for match in get_close_matches(name.upper(), by_upper, n=5)]
    hint = f" Did you mean {', '.join(near)}?" if near else ""
    return InputError(f"Unknown {kind} {name!r}.{hint}")
