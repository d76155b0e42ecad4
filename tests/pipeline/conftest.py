"""Snakemake plans each sweep. Its jobs' commands then run in this process, which saves imports."""

import copy
import os
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from support import ROOT


@dataclass
class Job:
    rule: str
    wildcards: dict
    input: object
    output: object
    params: dict
    command: str | None
    parents: list
    #: Whether Snakemake would run it now.
    due: bool

    @property
    def lineage(self):
        return [*(job for parent in self.parents for job in parent.lineage), self]

    def run(self):
        from wlmc.pipeline.__main__ import main

        if self.output and all(map(os.path.exists, self.output)):
            return
        for parent in self.parents:
            parent.run()
        for file in self.output:
            Path(file).parent.mkdir(parents=True, exist_ok=True)
        if self.command is None:
            Path(self.output[0]).write_text(self.params["text"])
        else:
            _python, _m, _package, *arguments, _to, _log = shlex.split(self.command)
            main(*arguments)


class Plan(list):
    def of(self, rule):
        return [job for job in self if job.rule == rule]

    def make(self, rule):
        """Run a rule's jobs and those before them, and return each one's outputs."""
        for job in self.of(rule):
            job.run()
        return [job.output for job in self.of(rule)]

    def runs(self):
        import pandas as pd

        return pd.read_csv(self.make("tables")[0].runs, keep_default_na=False)


def planned(overrides, *targets):
    """The jobs of the project in the working folder."""
    from snakemake.api import SnakemakeApi
    from snakemake.settings.types import ConfigSettings, DAGSettings, ResourceSettings

    with SnakemakeApi() as api:
        given = ConfigSettings(config={"hydra": overrides})
        reader = api.workflow(
            ResourceSettings(cores=1), given, snakefile=Path("Snakefile").absolute()
        )
        reader.dag(DAGSettings(targets=set(targets)))
        workflow = reader._workflow
        workflow._prepare_dag(forceall=False, ignore_incomplete=True, lock_warn_only=True)
        workflow._build_dag()
        dag, jobs = workflow.dag, {}
        for job in sorted(dag.jobs, key=lambda job: list(job.output)):
            files = (job.input._plainstrings(), job.output._plainstrings())
            about = (dict(job.params), job.shellcmd, [], dag.needrun(job))
            jobs[job] = Job(job.rule.name, job.wildcards_dict, *files, *about)
        for job, ours in jobs.items():
            ours.parents = [jobs[parent] for parent in dag.job_dependencies(job)]
    return Plan(jobs.values())


@pytest.fixture(scope="session")
def composed():
    return {}


@pytest.fixture
def plan_here(monkeypatch, composed):
    """Composing takes Hydra a second, so what it gave for the same files is remembered."""
    import hydra

    compose = hydra.compose

    def remembering(name, overrides=()):
        key = (
            name,
            *overrides,
            *(file.read_bytes() for file in sorted(Path("conf").rglob("*.yaml"))),
        )
        if key not in composed:
            composed[key] = compose(name, list(overrides))
        return copy.deepcopy(composed[key])

    monkeypatch.setattr(hydra, "compose", remembering)
    # The Snakefile and the stages change these.
    monkeypatch.setattr(sys, "path", list(sys.path))
    for variable in ("PATH", "PYTHONPATH", "CUDA_VISIBLE_DEVICES"):
        monkeypatch.setenv(variable, os.environ.get(variable, ""))
    return planned


@pytest.fixture
def plan(plan_here, tmp_path, monkeypatch):
    """Plans a sweep in a project of its own, whose conf/ may be edited."""
    import wlmc.pipeline  # noqa: F401 (Imported before the link to it is on the path.)

    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "conf", "conf")
    shutil.copy(ROOT / "Snakefile", ".")
    Path("data").mkdir()
    for name in ("src", "rules", "data/bundled"):
        Path(name).symlink_to(ROOT / name)
    return plan_here
