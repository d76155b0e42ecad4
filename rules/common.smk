import json
import os
import re
import shlex
import shutil
from string import Formatter

import snakemake
from filelock import FileLock, Timeout
from snakemake.settings.types import DeploymentMethod

from wlmc.errors import InputError
from wlmc.pipeline.planning.available import available_cells
from wlmc.pipeline.planning.cells import KEPT, segment
from wlmc.pipeline.planning.config import load_experiment
from wlmc.pipeline.planning.simulations import simulations_of
from wlmc.pipeline.targets import targets_in

try:
    EXPERIMENT = load_experiment(ROOT / "conf", config)
    CELLS, NOTES = available_cells(EXPERIMENT, ROOT)
except InputError as error:
    sys.exit(f"Error: {error}")

CONFIG, NAME = EXPERIMENT.config, EXPERIMENT.name
DATASETS = list(dict.fromkeys(cell.about["dataset"] for cell in CELLS if cell.about))
STUDIES = CONFIG["sweep"]["studies"]
ANNOTATORS, KNOWN_TRUTH = CONFIG["annotators"], CONFIG["known_truth"]
MEDIA = [name for name in DATASETS if CONFIG["dataset"][name]["modality"] != "table"]
# Each varied setting, by its part of a file's name.
VARIED = {re.sub(r"\W+", "_", key): key for key in EXPERIMENT.variants[0][0]}


def prepend(variable, *folders):
    parts = [*map(str, folders), os.environ.get(variable)]
    os.environ[variable] = os.pathsep.join(filter(None, parts))


# Jobs run this checkout's code, whatever is installed, and outside conda with this very Python.
IMPORTED_FROM = [ROOT / "src", ROOT]
SEARCHED = [*IMPORTED_FROM, *map(Path, os.environ.get("PYTHONPATH", "").split(os.pathsep))]
if DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method:
    folders = shlex.quote(os.pathsep.join(map(str, IMPORTED_FROM)))
    shell.prefix(f"set -euo pipefail; export PYTHONPATH={folders}; ")  # Snakemake clears it.
else:
    prepend("PYTHONPATH", *IMPORTED_FROM)
    prepend("PATH", Path(sys.executable).parent)

# Unlike Snakemake's own lock, this one ends with the process, so a killed run can just resume.
lock = FileLock(".snakemake/wlmc.lock")


def print_notes():
    for note in NOTES:
        print(f"Note: {note}")


onstart:
    try:
        lock.acquire(blocking=False)
    except Timeout:
        sys.exit("Error: another run is using this folder. Wait for it, or stop it.")
    print_notes()


onsuccess:
    print_notes()
    print(f"The tables are in results/{NAME}/ and the figures in figures/{NAME}/.")


def cells_with(wildcards):
    wanted = {name: value for name, value in wildcards.items() if name != "seed"}
    found = [cell for cell in CELLS if wanted.items() <= cell.wildcards.items()]
    if wanted and not found:
        raise WorkflowError(f"This sweep has no {wanted}. Choose it with --config hydra=...")
    return found


def slice_of(stage):
    """A job's own part of the config, as JSON."""
    return lambda wildcards: json.dumps(cells_with(wildcards)[0].slices[stage])


def as_json(**settings):
    """A function, since Snakemake would read the braces of a plain string as wildcards."""
    return lambda _: json.dumps(settings)


def in_sweep(*patterns):
    """These files, for the cells that share a job's wildcards and have those of the pattern."""

    def files(wildcards):
        found = []
        for pattern in patterns:
            names = [name for _, name, _, _ in Formatter().parse(pattern) if name]
            cells = [cell for cell in cells_with(wildcards) if all(map(cell.wildcards.get, names))]
            found += [pattern.format(**cell.wildcards) for cell in cells]
        return list(dict.fromkeys(found))

    return files


def if_datasets(*files):
    """In a sweep of regimes and methods, whose place annotators or a known truth can take."""
    return list(files) if DATASETS and not ANNOTATORS and not KNOWN_TRUTH else []


def if_known_truth(*files):
    return list(files) if DATASETS and KNOWN_TRUTH else []


def if_annotators(*files):
    return list(files) if DATASETS and ANNOTATORS else []


def titles_in(group):
    return {name: option["title"] or name for name, option in CONFIG[group].items()}


def in_project(path):
    return os.path.relpath(ROOT / path)


def location(wildcards):
    """The file or folder that a data set is read from."""
    cell = cells_with(wildcards)[0]
    if cell.wildcards["download"]:
        return rules.download.output[0].format(**cell.wildcards)
    if cell.slices["prepare"]["source"] == "bundled":
        return in_project(cell.slices["location"])
    return os.path.expanduser(cell.slices["location"])


def local_files(wildcards):
    """Sizes and times. Snakemake alone would miss a change inside a folder, or to an older file."""
    if cells_with(wildcards)[0].wildcards["download"]:
        return []
    path = Path(location(wildcards))
    files = [*path.glob("[!.]*"), *path.glob("Anno/*"), *path.glob("Img/*")]  # As in CelebA.
    return [(f.name, f.stat().st_size, int(f.stat().st_mtime)) for f in sorted(files or [path])]


def seeds_of_model(cell):
    return cell.slices["split"]["seeds"][: cell.slices["train"]["max_seeds"] or None]


def networks(wildcards, output="scores"):
    """A file of each fine-tuning job. Seeds that share a train split share the network of seed 0."""
    files = []
    for cell in cells_with(wildcards):
        if cell.wildcards.get("network"):
            seeds = [0] if cell.slices["split"]["fixed_train"] else seeds_of_model(cell)
            files += expand(rules.finetune.output[output], seed=seeds, **cell.wildcards)
    return list(dict.fromkeys(files))


def kept_scores(wildcards):
    made = [file for name in ("scores", "losses", "record") for file in networks(wildcards, name)]
    kept = [file.replace("data/prepared/media", f"results/{NAME}/networks") for file in made]
    for cell in CELLS:
        if cell.wildcards.get("encoder") and cell.wildcards["model"] == cell.wildcards["backbone"]:
            kept.append(rules.keep_head.output[0].format(**cell.wildcards))
    return list(dict.fromkeys(kept))


def finetune_settings(wildcards):
    return json.dumps(cells_with(wildcards)[0].slices["finetune"] | {"seed": int(wildcards.seed)})


def estimates_of(cell):
    if cell.is_redrawn:
        return in_project(KEPT.format(**cell.wildcards))
    maker = rules.known_truth if KNOWN_TRUTH else rules.estimate
    return maker.output.estimates.format(**cell.wildcards)


def description(wildcards):
    files = {
        (estimates_of(c), c.about["variant"], c.about["regime"]): c.about for c in CELLS if c.about
    }
    estimates = [(file, about) for (file, *_), about in files.items()]
    about = {"overrides": EXPERIMENT.overrides, "config": CONFIG, "variants": EXPERIMENT.variants}
    return json.dumps(about | {"estimates": estimates, "records": records(wildcards)})


def records(wildcards):
    """Of every artefact behind the results."""
    stages = ["prepare_table", "prepare_media", "split", "group", "embed"]
    stages += if_datasets("teach", "weak_labels", "correct", "estimate") + if_annotators("annotate")
    stages += if_known_truth("known_truth")
    patterns = [getattr(rules, name).output.record for name in stages]
    found = in_sweep(*patterns, SCORES.replace(".parquet", ".json"))(wildcards)
    found += expand(rules.simulate.output.record, simulation=SIMULATIONS)
    return found + networks(wildcards, "record") + REAL_RECORDS


def simulations(studies=(), regimes=()):
    return list(simulations_of(EXPERIMENT, list(studies), list(regimes)))


CURVES = simulations(regimes=if_datasets(*CONFIG["sweep"]["regimes"]))
SIMULATIONS = {run.part: run for run in CURVES + simulations(STUDIES)}
# By the name of their table and figure. A study that the sweep varies has one for each value.
STUDY_RUNS = {run.part if run.label else run.name: run for run in simulations(STUDIES)}


def simulated(*runs):
    return [rules.simulate.output.table.format(simulation=run.part) for run in runs]


def simulation_settings(wildcards):
    return {"simulate": SIMULATIONS[wildcards.simulation].settings}


def study_drawing(wildcards):
    run = STUDY_RUNS[wildcards.study]
    study = CONFIG["study"][run.name]
    return {"title": (study["title"] or run.name) + run.label, "figure": study["figure"]}


def drawing(datasets):
    main = [name for name, method in CONFIG["method"].items() if method["main"]]
    return json.dumps({"datasets": datasets, "selection": CONFIG["selection"], "main": main})


def figure(name, caption, category):
    """A PNG, which goes into Snakemake's report."""
    file = f"figures/{NAME}/{name}.png"
    return report(file, caption=f"captions/{caption}.rst", category=category)
