rule truth_tables:
    """Write how often the weak intervals held the true MC, and what each method left of it."""
    input:
        runs=rules.collect.output.runs,
        data=rules.collect.output.data,
        code=code("pipeline/stages/truth_tables.py") + REPORTING,
    output:
        coverage=f"results/{NAME}/coverage.csv",
        pages=multiext(f"results/{NAME}/coverage", ".md", ".tex"),
        by_rows=multiext(f"results/{NAME}/by_rows", ".csv", ".md", ".tex"),
        data=multiext(f"results/{NAME}/truth_data", ".csv", ".md", ".tex"),
    log:
        f"logs/truth_tables/{NAME}.log",
    benchmark:
        f"logs/truth_tables/{NAME}.tsv"
    conda:
        "envs/stages.yml"
    shell:
        "python -m wlmc.pipeline truth_tables --results {input.runs} --data {input.data}"
        " --coverage {output.coverage} 2> {log}"


rule truth_figure:
    """Draw each method's true MC against the calibration rows, for one data set."""
    input:
        runs=rules.collect.output.runs,
        code=code("pipeline/stages/truth_figure.py") + DRAWING,
    output:
        picture=figure("true_mc_{dataset}", "known_truth", "Known truth"),
        pdf=f"figures/{NAME}/true_mc_{{dataset}}.pdf",
    log:
        f"logs/truth_figure/{NAME}/{{dataset}}.log",
    benchmark:
        f"logs/truth_figure/{NAME}/{{dataset}}.tsv"
    conda:
        "envs/stages.yml"
    params:
        config=lambda wildcards: json.dumps({"dataset": wildcards.dataset}),
    shell:
        "python -m wlmc.pipeline truth_figure --results {input.runs} --picture {output.picture}"
        " --config {params.config:q} 2> {log}"
