"""The docs' examples, run on the built wheel outside the checkout."""

import os
import re
import shlex
import subprocess
import sys
import tomllib
import zipfile

import pandas as pd
import pytest
from support import ROOT, code_blocks

HEAVY = ("torch", "snakemake", "hydra", "omegaconf", "transformers", "datasets", "pooch")
NUMBER = re.compile(r"-?\d+(?:[.,]\d+)*")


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


def test_the_wheel_the_changelog_and_the_citation_name_one_version(installed):
    version = shell("python -c 'import wlmc; print(wlmc.__version__)'", installed).strip()
    assert shell("wlmc --version", installed).split()[-1] == version
    assert re.search(r"^## (.*)", (ROOT / "CHANGELOG.md").read_text("utf-8"), re.M)[1] == version
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text("utf-8")


def test_the_conda_file_has_every_dependency_with_its_bound():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    conda = re.findall(r"- (\S+)", (ROOT / "environment.yml").read_text().replace("-base", ""))
    assert set(project["dependencies"]) <= set(conda)


def test_help_imports_nothing_heavy(installed):
    imported = shell("python -X importtime -m wlmc --help 2>&1", installed)
    assert "click" in imported and "numpy" not in imported


def test_an_audit_and_its_report_do_not_import_scikit_learn(installed):
    (installed / "few.csv").write_text("p,y\n" + "0.5,0\n0.5,1\n" * 50)
    command = "wlmc audit few.csv --score p --label y --regime clean --report few.html"
    imported = shell(f"python -X importtime -m {command} 2>&1", installed)
    assert "matplotlib" in imported and not re.search(r"\| +sklearn", imported)


def missing_lines(page, printed):
    """The lines of the page's output that were not printed, with numbers right to 2%."""

    def parts(line):
        return NUMBER.sub("#", line), [float(n.replace(",", "")) for n in NUMBER.findall(line)]

    shown = [line for line in "".join(code_blocks(page, "text")).splitlines() if line != "..."]
    assert shown
    found = [parts(line) for line in printed.splitlines()]
    expected = {line: parts(line) for line in shown}
    return [
        line
        for line, (words, numbers) in expected.items()
        if (words, pytest.approx(numbers, rel=0.02)) not in found
    ]


def test_the_readmes_example_runs(installed):
    example = code_blocks("README.md", "python")[0]
    (installed / "example.py").write_text(f"{example}\nprint(wlmc.__file__)", encoding="utf-8")
    printed = shell("python example.py", installed)
    assert missing_lines("README.md", printed) == [] and str(installed / "site") in printed


def test_the_worked_example_prints_what_its_pages_show(installed):
    printed = shell("\n".join(code_blocks("docs/guides/example.md", "sh")), installed)
    assert missing_lines("docs/guides/example.md", printed) == []
    assert missing_lines("docs/guides/spreadsheet.md", printed) == []
    assert (installed / "sign-off.html").stat().st_size > 10_000

    # The script audits as the commands do, and corrects to the same scores.
    script = shlex.quote(str(ROOT / "examples" / "diabetes.py"))
    from_python = shell(f"mkdir python; cd python; python {script}", installed)
    assert set(from_python.splitlines()) <= set(printed.splitlines())
    ours, theirs = (pd.read_csv(installed / each / "corrected.csv") for each in (".", "python"))
    pd.testing.assert_frame_equal(ours, theirs)
