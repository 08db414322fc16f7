import ast
import subprocess
import sys
from pathlib import Path

import pytest

import pandas_agreement

ROOT = Path(pandas_agreement.__file__).parent
WITHOUT_PANDAS = ["encoded", "inference", "statistics"]
LAYERS = [*WITHOUT_PANDAS, "reading", "results", "analysis", "plots", "api", "dask"]


def imported_by(layer):
    for path in (ROOT / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".") for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_one_way(layer):
    names = list(imported_by(layer))
    own = {name[1] for name in names if name[0] == "pandas_agreement"}
    assert own
    assert own.isdisjoint(LAYERS[LAYERS.index(layer) + 1 :])
    assert layer not in WITHOUT_PANDAS or all(name[0] != "pandas" for name in names)


def test_slow_libraries_are_not_loaded_on_import():
    code = "import sys, pandas_agreement; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "pandas_agreement" in loaded
    assert {"scipy.special", "scipy.stats", "scipy.optimize", "matplotlib", "dask", "tqdm"}.isdisjoint(loaded)
