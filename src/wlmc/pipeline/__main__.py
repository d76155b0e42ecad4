"""A stage as a command: the paths that ``run`` takes are flags, and ``--config`` has the rest."""

import argparse
import gc
import inspect
import json
import logging
import os
import shlex
import sys
from importlib import import_module
from pathlib import Path

from wlmc.errors import InputError
from wlmc.pipeline.records import write_record

GPU_STAGES = ("embed", "finetune")


def main(stage: str, *arguments: str) -> None:
    command = shlex.join([sys.executable, "-m", "wlmc.pipeline", stage, *arguments])
    print(f"PYTHONPATH={shlex.quote(os.environ.get('PYTHONPATH', ''))} {command}", file=sys.stderr)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("wlmc").setLevel(logging.INFO)
    if stage not in GPU_STAGES:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""  # Even Adam on a CPU would claim a GPU's memory.
    gc.disable()  # Searching the imported modules for garbage is a quarter of a short job.
    module = import_module(f"wlmc.pipeline.stages.{stage}")
    gc.freeze()
    gc.enable()

    parser = argparse.ArgumentParser(stage, description=module.__doc__)
    parser.add_argument("--config", type=json.loads, default={}, help="the settings, as JSON")
    parser.add_argument("--record", type=Path, help="where to note what made the outputs")
    for name, parameter in inspect.signature(module.run).parameters.items():
        if parameter.kind == parameter.POSITIONAL_OR_KEYWORD:
            count = {list[Path]: "*", Path | None: "?"}.get(parameter.annotation)
            parser.add_argument(f"--{name}", type=Path, nargs=count, required=count != "?")
    paths = vars(parser.parse_args(arguments))
    settings, record = paths.pop("config"), paths.pop("record")
    try:
        facts = module.run(**paths, **settings)
    except InputError as error:
        sys.exit(f"Error: {error}")
    if record:
        write_record(record, stage, settings, facts or {})


if __name__ == "__main__":
    main(*sys.argv[1:])
