"""What may import what."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# A module may import those of its own layer and of the layers before it.
LAYERS = [
    "common",
    "numerics",
    "io",
    "reference",
    "data",
    "datasets",
    "architectures",
    "evaluation",
    "model",
    "storage",
    "training",
    "runs",
    "explain",
    "figures",
    "views",
    "cli",
    "__main__",
]
CORE = sorted(path for path in (ROOT / "biovnn_core").rglob("*.py") if path != ROOT / "biovnn_core" / "__init__.py")


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def layer(module):
    return LAYERS.index(module.split(".")[1])


def test_core_imports_run_one_way():
    upward = [
        f"{module} imports {imported}"
        for path in CORE
        for imported in imports(path)
        if imported.startswith("biovnn_core.")
        and layer(imported) > layer(module := ".".join(path.relative_to(ROOT).with_suffix("").parts))
    ]
    assert upward == []


@pytest.mark.parametrize(
    ("folders", "banned"),
    [
        (["biovnn_core"], {"streamlit", "ui", "dashboard", "pages", "tests", "benchmarks", "pickle"}),
        (["dashboard", "pages"], {"torch", "scipy", "sklearn", "dashboard", "tests", "pickle"}),
    ],
)
def test_banned_imports(folders, banned):
    found = {
        name.split(".")[0] for folder in folders for path in (ROOT / folder).rglob("*.py") for name in imports(path)
    }
    assert "biovnn_core" in found
    assert not found & banned


@pytest.mark.parametrize(
    ("module", "slow"),
    [
        ("cli", "torch pandas numpy pydantic"),
        ("storage.model_files", "sklearn scipy.special scipy.sparse plotly"),
        ("architectures.additive.network", "scipy.special scipy.sparse"),
        ("views.genes", "sklearn scipy.special scipy.sparse"),
        ("explain.neighbours", "sklearn scipy.stats plotly"),
    ],
)
def test_quick_paths_leave_slow_libraries_alone(module, slow):
    code = f"import sys, biovnn_core.{module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not set(slow.split()) & set(loaded)


def test_every_public_name_exists():
    import biovnn_core

    assert all(callable(getattr(biovnn_core, name)) for name in biovnn_core.__all__)
