# Snakemake does not see imports, so each rule lists the code that it runs among its inputs.


def code(*patterns):
    found = [file for pattern in patterns for file in ROOT.glob(f"src/wlmc/{pattern}")]
    return sorted(os.path.relpath(file) for file in found)


def modules_named_in(settings):
    """The file of each `_target_` that is in this project."""
    modules = sorted({spec["_target_"].rpartition(".")[0] for _, spec in targets_in(settings)})
    files = [top / f"{name.replace('.', '/')}.py" for name in modules for top in IMPORTED_FROM]
    return [os.path.relpath(file) for file in files if file.exists()]


def targets_of(stage):
    return lambda wildcards: modules_named_in(cells_with(wildcards)[0].slices[stage])


# Embedding and fine-tuning take hours, so they and what comes before them list only these few.
PREPARING = code(
    "pipeline/datasets/preparing.py",
    "pipeline/datasets/expressions.py",
    "pipeline/datasets/locating.py",
    "randomness.py",
)
ENCODING = code("pipeline/models/pretrained.py", "pipeline/models/inputs.py")
FINETUNING = ENCODING + code(
    "pipeline/stages/finetune.py",
    "pipeline/models/checkpoint.py",
    "pipeline/datasets/splitting.py",
    "randomness.py",
)

# The cheap stages list whole layers of the library.
AUDITING = code("auditing/**/*.py", "calibration/**/*.py", "stats/**/*.py")
ABOVE_BASICS = AUDITING + code("pipeline/**/*.py", "plots/**/*.py", "cli/**/*.py")
BASICS = [file for file in code("**/*.py") if file not in ABOVE_BASICS]
BASICS += code("pipeline/artefacts.py", "pipeline/datasets/splitting.py", "pipeline/targets.py")
FITTING = code("pipeline/models/features.py") + BASICS
REPORTING = code("pipeline/reporting/*.py", "text.py", "randomness.py")
DRAWING = code("pipeline/figures/*.py", "plots/style.py") + REPORTING
