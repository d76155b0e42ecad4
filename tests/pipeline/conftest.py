import json
from pathlib import Path

import pytest
from support import ROOT

from wlmc.pipeline.planning.config import load_experiment
from wlmc.pipeline.planning.jobs import jobs_in
from wlmc.pipeline.planning.plan import Plan
from wlmc.pipeline.runner import run_whole


@pytest.fixture
def plan(tmp_path, monkeypatch):
    """Plans a sweep whose files go to a folder of its own."""
    monkeypatch.chdir(tmp_path)

    def make(overrides, conf=ROOT / "conf"):
        return Plan(load_experiment(conf, {"hydra": overrides}), ROOT)

    return make


@pytest.fixture
def execute():
    """Runs a stage's jobs and those before them in this process, and returns their folders."""

    def run(job):
        for parent in jobs_in(job.parents):
            run(parent)
        if not Path(job.record).exists():
            run_whole(json.loads(job.to_json()))
        return Path(job.folder)

    return lambda plan, stage: [run(job) for job in plan.jobs[stage].values()]
