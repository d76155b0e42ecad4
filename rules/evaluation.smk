wildcard_constraints:
    corrected=r"corrected(-\w+)?",
    estimates=r"estimates(-\w+)?",
    truth=r"truth(-\w+)?",


rule correct:
    """Fit and apply every method, in every regime."""
    input:
        scores=SCORES,
        views=in_sweep(rules.weak_labels.output.views),
        labels=in_sweep(*LABELS),
        groups=rules.group.output.groups,
        splits=rules.split.output.splits,
        code=code("pipeline/stages/correct.py", "pipeline/correcting.py") + CORRECTING,
        methods=targets_of("correct"),
    output:
        corrected="data/interim/{dataset}/{model}/{corrected}/corrected.parquet",
        correctors=directory("data/interim/{dataset}/{model}/{corrected}/correctors"),
        record="data/interim/{dataset}/{model}/{corrected}/corrected.json",
    log:
        "logs/correct/{dataset}/{model}/{corrected}.log",
    benchmark:
        "logs/correct/{dataset}/{model}/{corrected}.tsv"
    conda:
        "envs/stages.yml"
    params:
        config=slice_of("correct"),
    message:
        "Correcting {wildcards.model} on {wildcards.dataset}"
    shell:
        "python -m wlmc.pipeline correct --scores {input.scores} --views {input.views}"
        " --labels {input.labels} --groups {input.groups} --splits {input.splits}"
        " --corrected {output.corrected} --correctors {output.correctors} --record {output.record}"
        " --config {params.config:q} 2> {log}"


rule estimate:
    """Compute the oracle and weak estimates."""
    input:
        corrected=rules.correct.output.corrected,
        views=in_sweep(rules.weak_labels.output.views),
        labels=in_sweep(*LABELS),
        groups=rules.group.output.groups,
        splits=rules.split.output.splits,
        confidence=in_sweep(rules.teach.output.confidence),
        code=code("pipeline/stages/estimate.py", "pipeline/measuring.py")
        + code("pipeline/reporting/results.py", "pipeline/naming.py")
        + AUDITING,
    output:
        estimates="data/interim/{dataset}/{model}/{corrected}/{estimates}.parquet",
        record="data/interim/{dataset}/{model}/{corrected}/{estimates}.json",
    log:
        "logs/estimate/{dataset}/{model}/{corrected}/{estimates}.log",
    benchmark:
        "logs/estimate/{dataset}/{model}/{corrected}/{estimates}.tsv"
    conda:
        "envs/stages.yml"
    params:
        config=slice_of("estimate"),
    message:
        "Auditing {wildcards.model} on {wildcards.dataset}"
    shell:
        "python -m wlmc.pipeline estimate --corrected {input.corrected} --views {input.views}"
        " --labels {input.labels} --groups {input.groups} --splits {input.splits}"
        " --confidence {input.confidence} --estimates {output.estimates} --record {output.record}"
        " --config {params.config:q} 2> {log}"


rule known_truth:
    """In place of the last two: correct and audit on a semi-synthetic population."""
    input:
        scores=SCORES,
        reference=in_sweep(REFERENCE),
        labels=in_sweep(*LABELS),
        groups=rules.group.output.groups,
        splits=rules.split.output.splits,
        code=code("pipeline/stages/known_truth.py", "pipeline/correcting.py")
        + code("pipeline/measuring.py", "pipeline/models/teacher.py")
        + CORRECTING,
        methods=targets_of("known_truth"),
    output:
        estimates="data/interim/{dataset}/{model}/{truth}.parquet",
        record="data/interim/{dataset}/{model}/{truth}.json",
    log:
        "logs/known_truth/{dataset}/{model}/{truth}.log",
    benchmark:
        "logs/known_truth/{dataset}/{model}/{truth}.tsv"
    conda:
        "envs/stages.yml"
    params:
        config=slice_of("known_truth"),
    message:
        "Trying {wildcards.model} of {wildcards.dataset} on a known truth"
    shell:
        "python -m wlmc.pipeline known_truth --scores {input.scores} --reference {input.reference}"
        " --labels {input.labels} --groups {input.groups} --splits {input.splits}"
        " --estimates {output.estimates} --record {output.record} --config {params.config:q}"
        " 2> {log}"


rule describe:
    """Write down what the sweep is made of, which is too long for a command line."""
    output:
        f"data/interim/sweeps/{NAME}/sweep.json",
    log:
        f"logs/describe/{NAME}.log",
    priority: 1
    localrule: True
    params:
        text=description,
    run:
        Path(output[0]).write_text(params.text)


rule collect:
    """Gather a sweep's estimates."""
    input:
        sweep=rules.describe.output,
        estimates=lambda _: sorted({estimates_of(cell) for cell in CELLS if cell.about}),
        code=code("pipeline/stages/collect.py") + REPORTING,
    output:
        runs=f"data/interim/sweeps/{NAME}/runs.parquet",
        data=f"data/interim/sweeps/{NAME}/data.json",
    log:
        f"logs/collect/{NAME}.log",
    benchmark:
        f"logs/collect/{NAME}.tsv"
    conda:
        "envs/stages.yml"
    shell:
        "python -m wlmc.pipeline collect --sweep {input.sweep} --runs {output.runs}"
        " --data {output.data} 2> {log}"


rule simulate:
    """Run a study on a synthetic population."""
    input:
        code=code("pipeline/stages/simulate.py", "pipeline/studies/*.py") + CORRECTING,
        study=lambda wildcards: modules_named_in(simulation_settings(wildcards)),
    output:
        table="data/interim/studies/{simulation}/table.parquet",
        record="data/interim/studies/{simulation}/table.json",
    log:
        "logs/simulate/{simulation}.log",
    benchmark:
        "logs/simulate/{simulation}.tsv"
    conda:
        "envs/stages.yml"
    params:
        config=lambda wildcards: json.dumps(simulation_settings(wildcards)),
    message:
        "Simulating {wildcards.simulation}"
    shell:
        "python -m wlmc.pipeline simulate --table {output.table} --record {output.record}"
        " --config {params.config:q} 2> {log}"
