# Snakemake does not see imports, so each rule lists the code that it runs among its inputs.
# Those are copies without comments, so only a change to the code itself reruns a job.
from wlmc.pipeline.planning.sources import watched


def code(*patterns):
    """The library's files that match. A pattern with no match means that a file has moved."""
    found = []
    for pattern in patterns:
        if not (files := list(ROOT.glob(f"src/wlmc/{pattern}"))):
            raise WorkflowError(f"The rules list src/wlmc/{pattern}, and there is no such file.")
        found += files
    return sorted(watched(file, ROOT) for file in found)


def folders(*names):
    """Whole folders of the library, so that files can move within them, less what no job runs."""
    unused = code("**/engines.py", "calibration/scikit/**/*.py")
    return [file for file in code(*(f"{name}/**/*.py" for name in names)) if file not in unused]


def modules_named_in(settings):
    """The file of each `_target_` that is in this project, or in a folder on PYTHONPATH."""
    modules = sorted({spec["_target_"].rpartition(".")[0] for _, spec in targets_in(settings)})
    found = []
    for name in modules:
        files = [top / f"{name.replace('.', '/')}.py" for top in SEARCHED]
        for file in [file for file in files if file.exists()][:1]:
            is_ours = file.is_relative_to(ROOT / "src")
            found.append(watched(file, ROOT) if is_ours else os.path.relpath(file))
    return found


def targets_of(stage):
    return lambda wildcards: modules_named_in(cells_with(wildcards)[0].slices[stage])


# Embedding and fine-tuning take hours, so they and what comes before them list only these few.
PREPARING = code(
    "pipeline/datasets/preparing.py",
    "pipeline/datasets/expressions.py",
    "pipeline/datasets/locating.py",
    "pipeline/datasets/public.py",
    "randomness.py",
)
ENCODING = code("pipeline/models/pretrained.py", "pipeline/models/inputs.py")
FINETUNING = ENCODING + code(
    "pipeline/stages/finetune.py",
    "pipeline/models/checkpoint.py",
    "pipeline/datasets/splitting.py",
    "randomness.py",
)

# Base models come next in cost. Messages and type names, in errors.py and arrays.py, change no number.
BASICS = code("pipeline/artefacts.py", "pipeline/datasets/splitting.py", "pipeline/targets.py")
BASICS += code("randomness.py")
FITTING = BASICS + code("pipeline/models/features.py", "pipeline/models/fitting.py")
FITTING += code("labels/weights.py", "stats/losses.py")

# The other stages list whole layers. None lists io, report, cli, the engines or the wrappers.
CHECKING = BASICS + code("arrays.py", "inputs.py")
TEACHING = BASICS + code("pipeline/models/teacher.py", "calibration/logits.py")
LABELLING = CHECKING + code("classes.py") + folders("groups", "labels", "regression", "streaming")
LABELLING += code("simulation/drawing.py", "simulation/populations.py", "pipeline/views.py")
LABELLING += code("pipeline/misstating.py")
AUDITING = LABELLING + code("text.py", "**/rows.py") + folders("stats", "auditing", "simulation")
CORRECTING = AUDITING + code("saved.py") + folders("calibration", "residuals")
REPORTING = code("pipeline/reporting/*.py", "pipeline/naming.py", "text.py", "randomness.py")
DRAWING = code("pipeline/figures/*.py", "plots/style.py") + REPORTING
