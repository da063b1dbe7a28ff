"""A seed gives one result whatever the compile cache holds, and stale code never runs."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import gt_backbone as gb

PACKAGE = Path(gb.__file__).parent
WORK = {
    "embed": "gb.embed(gb.generate_sd(200, rng=1), rng=1).to_frame()",
    "predict": "gb.Embedding.from_coordinates(gb.generate_sd(200, rng=1)).predict_links(20)",
    "mixture": "gb.fit_mixture(gb.geometric_backbone(gb.generate_mixture(90, 50, 40, beta=4, rng=1), "
    "n_surrogates=40, sampler='numba', rng=1), dim=1, rng=1).to_frame()",
}


def run(code, folder):
    env = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.check_output([sys.executable, "-c", code], cwd=folder, env=env, text=True)


def test_a_cold_and_a_warm_cache_give_the_same_results(tmp_path):
    lines = [f"print({work}.to_csv())" for work in WORK.values()]
    code = "\n".join(["import gt_backbone as gb", *lines])
    cold = run(code, tmp_path)
    assert list(tmp_path.rglob("field._sum_groups*.nbc"))
    assert run(code, tmp_path) == cold
    # numba's own helpers keep the flags of their first caller, so compile some kernels with the rest loaded.
    for path in [*tmp_path.rglob("cavity.*.nb?"), *tmp_path.rglob("optimise.*.nb?")]:
        path.unlink()
    assert run(code, tmp_path) == cold
    assert "".join(eval(work).to_csv() + "\n" for work in WORK.values()) == cold


def test_a_kernel_follows_a_change_in_a_file_that_it_calls(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / PACKAGE.name, ignore=shutil.ignore_patterns("__pycache__"))
    code = "import gt_backbone as gb; print(gb.generate_sd(100, rng=1).num_edges())"
    before = int(run(code, tmp_path))
    streams = tmp_path / PACKAGE.name / "runtime" / "streams.py"
    streams.write_text(streams.read_text().replace("2.0**-52", "2.0**-54"))
    caches = {path.name for path in tmp_path.rglob("*.nb?")}
    assert int(run(code, tmp_path)) > 1.5 * before
    now = {path.name for path in tmp_path.rglob("*.nb?")}
    assert len(now) == len(caches) and caches - now and caches & now  # only the stale ones are gone


def test_no_kernel_is_called_from_compiled_code():
    """Such a call reaches another copy of the machine code after loading the cache: use ``subroutine``."""
    compiled = {"kernel": [], "subroutine": []}
    for path in PACKAGE.rglob("*.py"):
        for node in ast.parse(path.read_text("utf-8")).body:
            for decorator in getattr(node, "decorator_list", ()):
                compiled.get(ast.unparse(decorator).partition("(")[0], []).append(node)
    bodies = [node for nodes in compiled.values() for function in nodes for node in ast.walk(function)]
    called = {ast.unparse(node.func) for node in bodies if isinstance(node, ast.Call)}
    assert "uniform" in called
    assert not called & {function.name for function in compiled["kernel"]}


def test_a_full_cache_folder_stops_nothing(tmp_path):
    """A limit on the size of files fails each write as a full disk does."""
    code = (
        "import resource, gt_backbone as gb; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000));"
        "print(gb.generate_sd(100, rng=1).num_edges())"
    )
    assert int(run(code, tmp_path)) == gb.generate_sd(100, rng=1).num_edges()
    assert not list(tmp_path.rglob("*.nbc"))
