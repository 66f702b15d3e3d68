"""``python -m biovnn_core`` is the ``biovnn`` command."""

from biovnn_core.cli import main

main()
