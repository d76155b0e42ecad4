include: "real_labels_common.smk"


ruleorder: download_real_labels > download
ruleorder: real_labels_claims > claims


rule download_real_labels:
    """Fetch a table of real labels and verify its checksums."""
    output:
        directory("data/downloads/real_labels/{real}"),
    log:
        "logs/download_real_labels/{real}.log",
    benchmark:
        "logs/download_real_labels/{real}.tsv"
    retries: 3
    localrule: True
    conda:
        "envs/stages.yml"
    params:
        config=real_download,
    shell:
        "python -m wlmc.pipeline download --output {output} --config {params.config:q} 2> {log}"


rule prepare_real_labels:
    """Read a table's cheap and true labels, and train a score on each."""
    input:
        folder=real_folder,
        code=code("pipeline/stages/prepare_real_labels.py", "pipeline/real_labels/table.py")
        + code("pipeline/datasets/locating.py"),
        reader=lambda wildcards: modules_named_in(real_table(wildcards).settings),
    output:
        table="data/prepared/real_labels/{real}/table.pickle",
        record="data/prepared/real_labels/{real}/table.json",
    log:
        "logs/prepare_real_labels/{real}.log",
    benchmark:
        "logs/prepare_real_labels/{real}.tsv"
    conda:
        "envs/stages.yml"
    params:
        config=lambda wildcards: json.dumps({"reader": real_table(wildcards).settings["reader"]}),
        files=real_files,
    message:
        "Reading {wildcards.real}"
    shell:
        "python -m wlmc.pipeline prepare_real_labels --folder {input.folder:q}"
        " --table {output.table} --record {output.record} --config {params.config:q} 2> {log}"


rule audit_real_labels:
    """Audit many samples of a table, in every way."""
    input:
        table=rules.prepare_real_labels.output.table,
        code=code("pipeline/stages/audit_real_labels.py") + TRYING,
    output:
        audits=f"data/interim/real_labels/{{real}}/{AUDITS}.parquet",
        record=f"data/interim/real_labels/{{real}}/{AUDITS}.json",
    log:
        f"logs/audit_real_labels/{{real}}/{AUDITS}.log",
    benchmark:
        f"logs/audit_real_labels/{{real}}/{AUDITS}.tsv"
    conda:
        "envs/stages.yml"
    params:
        config=as_json(**TRIALS["audits"]),
    message:
        "Auditing samples of {wildcards.real}"
    shell:
        "python -m wlmc.pipeline audit_real_labels --table {input.table} --audits {output.audits}"
        " --record {output.record} --config {params.config:q} 2> {log}"


rule correct_real_labels:
    """Correct a table's scores in every way, and judge them by its true labels."""
    input:
        table=rules.prepare_real_labels.output.table,
        code=code("pipeline/stages/correct_real_labels.py", "pipeline/real_labels/intervals.py")
        + TRYING,
    output:
        briers=f"data/interim/real_labels/{{real}}/{BRIERS}.parquet",
        record=f"data/interim/real_labels/{{real}}/{BRIERS}.json",
    log:
        f"logs/correct_real_labels/{{real}}/{BRIERS}.log",
    benchmark:
        f"logs/correct_real_labels/{{real}}/{BRIERS}.tsv"
    conda:
        "envs/stages.yml"
    params:
        config=as_json(**TRIALS["briers"]),
    message:
        "Correcting the scores of {wildcards.real}"
    shell:
        "python -m wlmc.pipeline correct_real_labels --table {input.table} --briers {output.briers}"
        " --record {output.record} --config {params.config:q} 2> {log}"


rule summarise_real_labels:
    """Gather the tables' results, and measure how their cheap labels err."""
    input:
        tables=expand(rules.prepare_real_labels.output.table, real=REAL),
        audits=expand(rules.audit_real_labels.output.audits, real=REAL),
        briers=expand(rules.correct_real_labels.output.briers, real=REAL),
        code=code("pipeline/stages/summarise_real_labels.py", "pipeline/real_labels/*.py") + TRYING,
    output:
        findings=directory(f"data/interim/sweeps/{NAME}/real_labels"),
        data=f"data/interim/sweeps/{NAME}/real_data.json",
    log:
        f"logs/summarise_real_labels/{NAME}.log",
    benchmark:
        f"logs/summarise_real_labels/{NAME}.tsv"
    conda:
        "envs/stages.yml"
    params:
        config=real_descriptions,
    shell:
        "python -m wlmc.pipeline summarise_real_labels --tables {input.tables}"
        " --audits {input.audits} --briers {input.briers} --findings {output.findings}"
        " --data {output.data} --config {params.config:q} 2> {log}"


rule real_labels_tables:
    """Write each table as CSV, Markdown and LaTeX."""
    input:
        findings=rules.summarise_real_labels.output.findings,
        code=code("pipeline/stages/real_labels_tables.py") + REPORTING,
    output:
        csvs=[f"results/{NAME}/real_{name}.csv" for name in REAL_TABLES],
        pages=[f"results/{NAME}/real_{name}.{end}" for name in REAL_TABLES for end in ("md", "tex")],
    log:
        f"logs/real_labels_tables/{NAME}.log",
    benchmark:
        f"logs/real_labels_tables/{NAME}.tsv"
    conda:
        "envs/stages.yml"
    shell:
        "python -m wlmc.pipeline real_labels_tables --findings {input.findings}"
        " --csvs {output.csvs} 2> {log}"


rule real_labels_figures:
    """Draw the audits' outcomes and errors, the corrections, and the cheap labels' error rates."""
    input:
        findings=rules.summarise_real_labels.output.findings,
        code=code("pipeline/stages/real_labels_figures.py") + DRAWING,
    output:
        pictures=[figure(f"real_{name}", "real_labels", "Real labels") for name in REAL_FIGURES],
        pdfs=[f"figures/{NAME}/real_{name}.pdf" for name in REAL_FIGURES],
    log:
        f"logs/real_labels_figures/{NAME}.log",
    benchmark:
        f"logs/real_labels_figures/{NAME}.tsv"
    conda:
        "envs/stages.yml"
    params:
        config=as_json(budget=TRIALS["audits"]["budget"], rows=TRIALS["audits"]["rows"]),
    shell:
        "python -m wlmc.pipeline real_labels_figures --findings {input.findings}"
        " --pictures {output.pictures} --config {params.config:q} 2> {log}"


rule real_labels_claims:
    """Say where the paper's assumption holds on real labels, and which ways can be trusted."""
    input:
        findings=rules.summarise_real_labels.output.findings,
        code=code("pipeline/stages/real_labels_claims.py") + REPORTING,
    output:
        report(
            f"results/{NAME}/{'claims' if ONLY_REAL else 'real_claims'}.md",
            caption="captions/claims.rst",
            category="Claims",
        ),
    log:
        f"logs/real_labels_claims/{NAME}.log",
    benchmark:
        f"logs/real_labels_claims/{NAME}.tsv"
    conda:
        "envs/stages.yml"
    params:
        config=as_json(budget=TRIALS["audits"]["budget"], rows=TRIALS["audits"]["rows"]),
    shell:
        "python -m wlmc.pipeline real_labels_claims --findings {input.findings} --page {output}"
        " --config {params.config:q} 2> {log}"


# What the rules `all` and `provenance` ask for.
REAL_RESULTS = if_real(
    *rules.real_labels_tables.output,
    *rules.real_labels_figures.output,
    *rules.real_labels_claims.output,
)
REAL_DATA = if_real(rules.summarise_real_labels.output.data)
REAL_RECORDS = expand(
    [
        rules.prepare_real_labels.output.record,
        rules.audit_real_labels.output.record,
        rules.correct_real_labels.output.record,
    ],
    real=REAL,
)
