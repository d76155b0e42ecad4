wildcard_constraints:
    annotated=r"annotated(-\w+)?",


rule annotate:
    """Correct a base model from each panel of simulated annotators."""
    input:
        scores=SCORES,
        labels=in_sweep(*LABELS),
        groups=rules.group.output.groups,
        splits=rules.split.output.splits,
        code=code("pipeline/stages/annotate.py") + CORRECTING,
        methods=targets_of("annotate"),
    output:
        annotated="data/interim/{dataset}/{model}/{annotated}.parquet",
        record="data/interim/{dataset}/{model}/{annotated}.json",
    log:
        "logs/annotate/{dataset}/{model}/{annotated}.log",
    benchmark:
        "logs/annotate/{dataset}/{model}/{annotated}.tsv"
    conda:
        "envs/stages.yml"
    params:
        config=slice_of("annotate"),
    message:
        "Correcting {wildcards.model} on {wildcards.dataset}, from votes"
    shell:
        "python -m wlmc.pipeline annotate --scores {input.scores} --labels {input.labels}"
        " --groups {input.groups} --splits {input.splits} --annotated {output.annotated}"
        " --record {output.record} --config {params.config:q} 2> {log}"


MODELS = {
    rules.annotate.output.annotated.format(**c.wildcards): [c.about["dataset"], c.about["backbone"]]
    for c in CELLS
    if c.about and not c.is_redrawn
}


rule annotator_tables:
    """Write every run, and our table beside the published one."""
    input:
        annotated=list(MODELS),
        code=code("pipeline/stages/annotator_tables.py") + REPORTING,
    output:
        runs=f"results/{NAME}/annotator_runs.csv",
        data=f"data/interim/sweeps/{NAME}/annotator_data.json",
        table=f"results/{NAME}/table2.csv",
        others=multiext(f"results/{NAME}/table2", ".md", ".tex"),
        by_panel=multiext(f"results/{NAME}/by_panel", ".csv", ".md", ".tex"),
    log:
        f"logs/annotator_tables/{NAME}.log",
    benchmark:
        f"logs/annotator_tables/{NAME}.tsv"
    conda:
        "envs/stages.yml"
    params:
        config=as_json(
            models=list(MODELS.values()),
            titles={group: titles_in(group) for group in ("dataset", "method")},
            published=ANNOTATORS and ANNOTATORS["published"],
        ),
    shell:
        "python -m wlmc.pipeline annotator_tables --annotated {input.annotated}"
        " --runs {output.runs} --data {output.data} --config {params.config:q} 2> {log}"


rule annotator_figure:
    """Draw that table."""
    input:
        table=rules.annotator_tables.output.table,
        code=code("pipeline/stages/annotator_figure.py") + DRAWING,
    output:
        picture=figure("table2", "annotators", "Annotators"),
        pdf=f"figures/{NAME}/table2.pdf",
    log:
        f"logs/annotator_figure/{NAME}.log",
    benchmark:
        f"logs/annotator_figure/{NAME}.tsv"
    conda:
        "envs/stages.yml"
    shell:
        "python -m wlmc.pipeline annotator_figure --table {input.table}"
        " --picture {output.picture} 2> {log}"
