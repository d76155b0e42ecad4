"""Run one job in a process of its own. Its files appear whole or not at all."""

import io
import json
import multiprocessing
import os
import shutil
import sys
import time
from collections.abc import Iterable
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, TextIO

from wlmc.errors import InputError
from wlmc.pipeline.planning.jobs import RECORD, SCRATCH

# Importing scikit-learn or torch takes longer than most jobs do, so each job is forked from one
# process that has imported them.
PROCESSES = multiprocessing.get_context("forkserver")


def keep_imported(modules: Iterable[str]) -> None:
    PROCESSES.set_forkserver_preload(["snakemake.cli", *modules])


def run_job(job: str, log: str, threads: int) -> None:
    process = PROCESSES.Process(target=logged, args=(json.loads(job), log, threads))
    process.start()
    process.join()
    if process.exitcode:
        raise ChildProcessError(f"The job failed with status {process.exitcode}. See {log}")


class Tee(io.TextIOBase):
    def __init__(self, *streams: TextIO) -> None:
        self.streams = streams

    def write(self, text: str) -> int:
        for stream in self.streams:
            stream.write(text)
            stream.flush()
        return len(text)


def logged(job: dict[str, Any], log: str, threads: int) -> None:
    from threadpoolctl import threadpool_limits

    # Left open, so that a traceback reaches it as the process ends.
    sys.stdout = sys.stderr = Tee(Path(log).open("w", encoding="utf-8"), sys.stderr)  # noqa: SIM115
    os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = str(threads)
    stage_of(job)  # The limits reach only the libraries that are loaded.
    threadpool_limits(threads)
    if "torch" in sys.modules:
        sys.modules["torch"].set_num_threads(threads)
    try:
        run_whole(job)
    except InputError as error:
        sys.exit(f"Error: {error}")


def as_paths(parents: Any) -> Any:
    if isinstance(parents, dict):
        return {name: as_paths(parent) for name, parent in parents.items()}
    return Path(parents)


def stage_of(job: dict[str, Any]) -> ModuleType:
    return import_module(f"wlmc.pipeline.stages.{job['stage']}")


def run_whole(job: dict[str, Any]) -> None:
    started, folder = time.monotonic(), Path(job["folder"])
    # Beside the target, since a rename is only atomic within one file system.
    scratch = folder.with_name(f".{job['name']}.{os.getpid()}{SCRATCH}")
    for abandoned in folder.parent.glob(f".{job['name']}.*{SCRATCH}"):
        shutil.rmtree(abandoned, ignore_errors=True)
    scratch.mkdir(parents=True)
    try:
        stage_of(job).run(scratch, **as_paths(job["parents"]), **job["settings"])
        if job["published"]:
            folder.mkdir(exist_ok=True)
            for file in list(scratch.iterdir()):
                file.replace(folder / file.name)
        else:
            timing = {"finished": str(datetime.now(UTC)), "seconds": time.monotonic() - started}
            (scratch / RECORD).write_text(json.dumps(job | timing, indent=1))
            shutil.rmtree(folder, ignore_errors=True)
            scratch.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
