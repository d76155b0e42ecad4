"""A job is named after all that decides its result, so it is done once and never goes stale."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

CACHE = "data/cache"
#: The last file that a job writes, and the one that Snakemake waits for.
RECORD = "job.json"
SCRATCH = ".partial"


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:12]


@dataclass(frozen=True, eq=False)
class Job:
    """One call of a stage's ``run(output, **parents, **settings)``.

    Attributes
    ----------
    label : the readable part of the name.
    parents : the jobs whose folders it reads, each by name or in a mapping by name.
    stamp : a digest of the code and the files that it depends on.
    destination : a folder of results/ or figures/ to write to, in place of the cache.
    """

    stage: str
    label: str
    settings: dict[str, Any]
    parents: dict[str, Any] = field(default_factory=dict)
    stamp: str = ""
    destination: str | None = None

    @cached_property
    def name(self) -> str:
        return f"{self.label}-{digest([self.settings, folders(self.parents), self.stamp])}"

    @property
    def folder(self) -> str:
        return self.destination or f"{CACHE}/{self.stage}/{self.name}"

    @property
    def record(self) -> str:
        return f"{self.folder}/{RECORD}"

    @property
    def inputs(self) -> list[str]:
        return [parent.record for parent in jobs_in(self.parents)]

    def to_json(self) -> str:
        job = {"stage": self.stage, "name": self.name, "folder": self.folder}
        arguments = {"parents": folders(self.parents), "settings": self.settings}
        return json.dumps(job | arguments | {"published": self.destination is not None})


def folders(parents: Any) -> Any:
    if isinstance(parents, Job):
        return parents.folder
    return {name: folders(parent) for name, parent in parents.items()}


def jobs_in(parents: dict[str, Any]) -> Iterator[Job]:
    for parent in parents.values():
        yield from [parent] if isinstance(parent, Job) else jobs_in(parent)
