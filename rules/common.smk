import shutil

from filelock import FileLock, Timeout

from wlmc.errors import InputError
from wlmc.pipeline.planning.checks import check_targets
from wlmc.pipeline.planning.config import load_experiment
from wlmc.pipeline.planning.jobs import CACHE, RECORD
from wlmc.pipeline.planning.plan import Plan
from wlmc.pipeline.runner import keep_imported, run_job

try:
    plan = Plan(load_experiment(ROOT / "conf", config), ROOT)
except InputError as error:
    sys.exit(f"Error: {error}")

RESULTS, FIGURES = f"results/{plan.name}", f"figures/{plan.name}"
GPUS = int(shutil.which("nvidia-smi") is not None)

keep_imported(plan.shared_modules())

# Unlike Snakemake's own lock, this one ends with the process, so a killed run can just resume.
lock = FileLock(f"{CACHE}/lock")


wildcard_constraints:
    key=r"[\w-]+",


onstart:
    try:
        lock.acquire(blocking=False)
        for variant in plan.experiment.variants:
            check_targets(variant.config)
    except Timeout:
        sys.exit("Error: another run is using this folder. Wait for it, or stop it.")
    except InputError as error:
        sys.exit(f"Error: {error}")


onsuccess:
    print(f"The tables are in {RESULTS}/ and the figures in {FIGURES}/.")


def inputs_of(stage):
    return lambda wildcards: plan.jobs[stage][wildcards.get("key", "")].inputs


def job_of(stage):
    return lambda wildcards: plan.jobs[stage][wildcards.get("key", "")].to_json()


def record_of(stage):
    return f"{CACHE}/{stage}/{{key}}/{RECORD}"


def both_formats(name, caption, category):
    """A figure as a PNG, which goes into Snakemake's report, and as a PDF."""
    picture = report(f"{FIGURES}/{name}.png", caption=f"captions/{caption}.rst", category=category)
    return [picture, f"{FIGURES}/{name}.pdf"]


def everything():
    """Committed results exist in a fresh clone, so what they come from is asked for too."""
    sources = [job.record for stage in ("collect", "simulate") for job in plan.jobs[stage].values()]
    outputs = [*rules.claims.output, *rules.provenance.output]
    outputs += expand([*rules.study_table.output, *rules.study_figure.output], key=plan.studies)
    if plan.datasets:
        outputs += [*rules.tables.output, *rules.estimation_figure.output]
        outputs += expand(rules.correction_figures.output, key=plan.datasets)
    return [str(file) for file in sources + outputs]
