from wlmc.pipeline.planning.real_labels import real_tables, trial_slices

try:
    REAL = real_tables(EXPERIMENT)
except InputError as error:
    sys.exit(f"Error: {error}")

TRIALS = trial_slices(CONFIG)
AUDITS, BRIERS = (segment(k, TRIALS[k], trial_slices(EXPERIMENT.plain)[k]) for k in TRIALS)
REAL_FIGURES = ["outcomes", "gap_errors", "brier", "error_rates"]
REAL_TABLES = [*REAL_FIGURES, "dependence", "scores"]
TRYING = code("pipeline/real_labels/table.py", "pipeline/real_labels/ways.py") + CORRECTING
# Where nothing else runs, these claims are the sweep's claims page.
ONLY_REAL = not DATASETS and not STUDIES


def real_table(wildcards):
    if wildcards.real not in REAL:
        raise WorkflowError(f"This sweep has no {wildcards.real}. Choose it with real_labels=...")
    return REAL[wildcards.real]


def real_download(wildcards):
    name, _, settings = real_table(wildcards)
    return json.dumps(
        dict(group="real_labels", name=name, hub=None, downloads=settings["downloads"])
    )


def real_folder(wildcards):
    _, source, settings = real_table(wildcards)
    if source == "download":
        return rules.download_real_labels.output[0].format(**wildcards)
    if source == "bundled":
        return in_project(settings["bundled"])
    return os.path.expanduser(settings["folder"])


def real_files(wildcards):
    """Sizes and times, since Snakemake would miss a change inside a folder."""
    if real_table(wildcards).source == "download":
        return []
    files = [f for f in Path(real_folder(wildcards)).rglob("*") if ".git" not in f.parts]
    stats = [(file.name, file.stat()) for file in sorted(files) if file.is_file()]
    return [(name, stat.st_size, int(stat.st_mtime)) for name, stat in stats]


def real_descriptions(_):
    about = [
        dict(dataset=n, source=s, title=settings["title"] or n) for n, s, settings in REAL.values()
    ]
    return json.dumps({"about": about})


def if_real(*files):
    return list(files) if REAL else []
