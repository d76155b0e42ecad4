"""The docs' examples, run on the built wheel outside the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from support import ROOT, code_blocks

HEAVY = ("torch", "snakemake", "hydra", "omegaconf", "transformers", "datasets", "pooch")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A folder with the wheel installed, in which the pipeline's packages cannot be imported."""
    folder = tmp_path_factory.mktemp("installed")
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run(
        [*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", folder, ROOT], check=True
    )
    subprocess.run(
        [*pip, "install", "--no-deps", "--target", folder / "site", *folder.glob("*.whl")],
        check=True,
    )
    for name in HEAVY:
        (folder / "site" / f"{name}.py").write_text("raise ImportError('not in a light install')")
    return folder


def shell(script, folder):
    path = os.pathsep.join(
        [str(folder / "site" / "bin"), str(sys.prefix) + "/bin", os.environ["PATH"]]
    )
    env = os.environ | {"PYTHONPATH": str(folder / "site"), "PATH": path}
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_wheel_is_typed_and_light(installed):
    with zipfile.ZipFile(next(installed.glob("*.whl"))) as wheel:
        assert "wlmc/py.typed" in wheel.namelist()
        metadata = wheel.read(next(n for n in wheel.namelist() if n.endswith("METADATA"))).decode()
    required = [
        line
        for line in metadata.splitlines()
        if line.startswith("Requires-Dist") and "extra" not in line
    ]
    assert required and not [line for line in required if any(name in line for name in HEAVY)]


def test_help_imports_nothing_heavy(installed):
    imported = shell("python -X importtime -m wlmc audit --help 2>&1", installed)
    assert "click" in imported and "numpy" not in imported


def test_the_readmes_example_runs(installed):
    example = code_blocks("README.md", "python")[0]
    (installed / "example.py").write_text(f"{example}\nprint(wlmc.__file__)", encoding="utf-8")
    printed = shell("python example.py", installed)
    assert "The scores are miscalibrated" in printed and str(installed / "site") in printed


def test_the_worked_example_prints_what_its_page_shows(installed):
    for folder in ("examples", "data/bundled/adult"):
        shutil.copytree(ROOT / folder, installed / folder)
    printed = shell("\n".join(code_blocks("docs/example.md", "sh")), installed)
    verdicts = [
        block.split(" (p =")[0].splitlines()[0] for block in code_blocks("docs/example.md", "text")
    ]
    assert len(verdicts) >= 3 and [verdict for verdict in verdicts if verdict not in printed] == []
    assert (installed / "report.html").stat().st_size > 10_000
