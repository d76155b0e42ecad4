import sys
from pathlib import Path

ROOT = Path(workflow.basedir)
sys.path.insert(0, str(ROOT / "src"))


report: "rules/captions/workflow.rst"


include: "rules/common.smk"
include: "rules/sources.smk"
include: "rules/data.smk"
include: "rules/models.smk"
include: "rules/evaluation.smk"
include: "rules/keeping.smk"
include: "rules/known_truth.smk"
include: "rules/annotators.smk"
include: "rules/real_labels.smk"
include: "rules/outputs.smk"


rule all:
    """Snakemake leaves a deleted file alone unless it is asked for, so each result is listed."""
    default_target: True
    input:
        in_sweep(*rules.split.output, *rules.group.output, *rules.embed.output, SCORES),
        in_sweep(*if_datasets(*rules.teach.output, *rules.weak_labels.output)),
        in_sweep(*if_datasets(*rules.correct.output, *rules.estimate.output)),
        simulated(*SIMULATIONS.values()),
        if_datasets(*rules.collect.output, *rules.tables.output, *rules.estimation_figure.output),
        expand(rules.correction_figures.output, dataset=if_datasets(*DATASETS)),
        if_datasets(*rules.large_model_figures.output) if MEDIA else [],
        kept_scores,
        if_known_truth(*rules.truth_tables.output),
        expand(rules.truth_figure.output, dataset=if_known_truth(*DATASETS)),
        expand(rules.swept.output, setting=if_datasets(*VARIED)),
        if_annotators(*MODELS, *rules.annotator_tables.output, *rules.annotator_figure.output),
        expand([*rules.study_table.output, *rules.study_figure.output], study=STUDY_RUNS),
        REAL_RESULTS,
        [*rules.claims.output, *rules.forest_plot.output]
        if STUDIES or if_datasets(DATASETS)
        else [],
        rules.check_config.output,
        rules.provenance.output,
