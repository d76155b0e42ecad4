TABLES = ["data", "base_models", "summary", *(f"table_{name}" for name in DATASETS)]
PUBLISHED = {name: CONFIG["dataset"][name]["published"] for name in DATASETS}
# Only of the base models that the sweep has, and only if it corrects with clean labels too.
CORRECTED = {name: {} for name in DATASETS}
if any(CONFIG["method"][name]["labels"] == "clean" for name in CONFIG["sweep"]["methods"]):
    for name in DATASETS:
        theirs = CONFIG["dataset"][name]["published_corrected"]
        CORRECTED[name] = {b: theirs[b] for b in CONFIG["sweep"]["backbones"] if b in theirs}
TAUGHT = [name for name in CONFIG["sweep"]["regimes"] if CONFIG["regime"][name]["needs_teacher"]]
if TAUGHT:
    TABLES.append("teachers")
if any(CORRECTED.values()):
    TABLES.append("clean_labels")
# The bound is judged on the convergence study if there is one, which has every regime.
BOUNDS = simulations({"convergence"} & {*STUDIES}) or CURVES


rule tables:
    """Write runs.csv, and each table as CSV, Markdown and LaTeX."""
    input:
        runs=rules.collect.output.runs,
        data=rules.collect.output.data,
        code=code("pipeline/stages/tables.py") + REPORTING,
    output:
        runs=f"results/{NAME}/runs.csv",
        tables=expand(
            f"results/{NAME}/{{table}}.{{format}}", table=TABLES, format=["csv", "md", "tex"]
        ),
    log:
        f"logs/tables/{NAME}.log",
    benchmark:
        f"logs/tables/{NAME}.tsv"
    conda:
        "envs/stages.yml"
    params:
        config=as_json(published=PUBLISHED, published_corrected=CORRECTED, taught=TAUGHT),
    shell:
        "python -m wlmc.pipeline tables --results {input.runs} --data {input.data}"
        " --runs {output.runs} --config {params.config:q} 2> {log}"


rule estimation_figure:
    """Draw Figure 1."""
    input:
        runs=rules.collect.output.runs,
        curves=simulated(*CURVES),
        code=code("pipeline/stages/estimation_figure.py") + DRAWING,
    output:
        picture=figure("figure1", "figure1", "Estimation"),
        pdf=f"figures/{NAME}/figure1.pdf",
    log:
        f"logs/estimation_figure/{NAME}.log",
    benchmark:
        f"logs/estimation_figure/{NAME}.tsv"
    conda:
        "envs/stages.yml"
    params:
        config=as_json(labels=[run.label for run in CURVES]),
    shell:
        "python -m wlmc.pipeline estimation_figure --results {input.runs} --curves {input.curves}"
        " --picture {output.picture} --config {params.config:q} 2> {log}"


rule correction_figures:
    """Draw Figures 2 to 6 for one data set, and the last four again with every method."""
    input:
        runs=rules.collect.output.runs,
        code=code("pipeline/stages/correction_figures.py") + DRAWING,
    output:
        pictures=[figure(f"figure{n}_{{dataset}}", f"figure{n}", "Correction") for n in range(2, 7)],
        pdfs=[f"figures/{NAME}/figure{n}_{{dataset}}.pdf" for n in range(2, 7)],
        full=[f"figures/{NAME}/full/figure{n}_{{dataset}}.png" for n in range(3, 7)],
        full_pdfs=[f"figures/{NAME}/full/figure{n}_{{dataset}}.pdf" for n in range(3, 7)],
    log:
        f"logs/correction_figures/{NAME}/{{dataset}}.log",
    benchmark:
        f"logs/correction_figures/{NAME}/{{dataset}}.tsv"
    conda:
        "envs/stages.yml"
    params:
        config=lambda wildcards: drawing([wildcards.dataset]),
    shell:
        "python -m wlmc.pipeline correction_figures --results {input.runs}"
        " --pictures {output.pictures} --full {output.full} --config {params.config:q} 2> {log}"


use rule correction_figures as large_model_figures with:
    output:
        pictures=[figure(f"figure{n}", f"figure{n}", "Correction") for n in (3, 4)],
        pdfs=[f"figures/{NAME}/figure{n}.pdf" for n in (3, 4)],
        full=[f"figures/{NAME}/full/figure{n}.png" for n in (3, 4)],
        full_pdfs=[f"figures/{NAME}/full/figure{n}.pdf" for n in (3, 4)],
    log:
        f"logs/large_model_figures/{NAME}.log",
    benchmark:
        f"logs/large_model_figures/{NAME}.tsv"
    params:
        config=lambda _: drawing(MEDIA),


rule swept:
    """Tabulate and draw the result against one setting that the sweep varies."""
    input:
        runs=rules.collect.output.runs,
        code=code("pipeline/stages/swept.py") + DRAWING,
    output:
        multiext(f"results/{NAME}/swept_{{setting}}", csv=".csv", md=".md", tex=".tex"),
        picture=figure("swept_{setting}", "swept", "Sweep"),
        pdf=f"figures/{NAME}/swept_{{setting}}.pdf",
    log:
        f"logs/swept/{NAME}/{{setting}}.log",
    benchmark:
        f"logs/swept/{NAME}/{{setting}}.tsv"
    conda:
        "envs/stages.yml"
    params:
        config=lambda wildcards: json.dumps({"key": VARIED[wildcards.setting]}),
    shell:
        "python -m wlmc.pipeline swept --results {input.runs} --csv {output.csv}"
        " --picture {output.picture} --config {params.config:q} 2> {log}"


rule study_table:
    """Write a study's table."""
    input:
        simulation=lambda wildcards: simulated(STUDY_RUNS[wildcards.study]),
        code=code("pipeline/stages/study_table.py") + REPORTING,
    output:
        multiext(f"results/{NAME}/study_{{study}}", csv=".csv", md=".md", tex=".tex"),
    log:
        f"logs/study_table/{NAME}/{{study}}.log",
    benchmark:
        f"logs/study_table/{NAME}/{{study}}.tsv"
    conda:
        "envs/stages.yml"
    shell:
        "python -m wlmc.pipeline study_table --simulation {input.simulation} --csv {output.csv}"
        " 2> {log}"


rule study_figure:
    """Draw a study's figure."""
    input:
        simulation=lambda wildcards: simulated(STUDY_RUNS[wildcards.study]),
        code=code("pipeline/stages/study_figure.py") + DRAWING,
        drawing=lambda wildcards: modules_named_in({"_target_": study_drawing(wildcards)["figure"]}),
    output:
        picture=figure("study_{study}", "study", "Studies"),
        pdf=f"figures/{NAME}/study_{{study}}.pdf",
    log:
        f"logs/study_figure/{NAME}/{{study}}.log",
    benchmark:
        f"logs/study_figure/{NAME}/{{study}}.tsv"
    conda:
        "envs/stages.yml"
    params:
        config=lambda wildcards: json.dumps(study_drawing(wildcards)),
    shell:
        "python -m wlmc.pipeline study_figure --simulation {input.simulation}"
        " --picture {output.picture} --config {params.config:q} 2> {log}"


rule claims:
    """Judge the paper's claims, and our own questions."""
    input:
        runs=if_datasets(rules.collect.output.runs),
        curves=simulated(*BOUNDS),
        code=code("pipeline/stages/claims.py") + REPORTING,
    output:
        page=report(f"results/{NAME}/claims.md", caption="captions/claims.rst", category="Claims"),
        csv=f"results/{NAME}/claims.csv",
    log:
        f"logs/claims/{NAME}.log",
    benchmark:
        f"logs/claims/{NAME}.tsv"
    conda:
        "envs/stages.yml"
    params:
        config=as_json(
            labels=[run.label for run in BOUNDS],
            studies={table: [run.name, run.label] for table, run in STUDY_RUNS.items()},
            titles={group: titles_in(group) for group in ("study", "method")},
        ),
    shell:
        "python -m wlmc.pipeline claims --results {input.runs} --curves {input.curves}"
        " --page {output.page} --csv {output.csv} --config {params.config:q} 2> {log}"


rule forest_plot:
    """Draw the pooled effects."""
    input:
        claims=rules.claims.output.csv,
        code=code("pipeline/stages/forest_plot.py") + DRAWING,
    output:
        picture=figure("claims", "forest", "Claims"),
        pdf=f"figures/{NAME}/claims.pdf",
    log:
        f"logs/forest_plot/{NAME}.log",
    benchmark:
        f"logs/forest_plot/{NAME}.tsv"
    conda:
        "envs/stages.yml"
    shell:
        "python -m wlmc.pipeline forest_plot --claims {input.claims} --picture {output.picture}"
        " 2> {log}"


rule check_config:
    """Check each _target_, try each regime and corrector on a few rows, and write the config."""
    input:
        sweep=rules.describe.output,
        code=code("pipeline/stages/check_config.py"),
        methods=modules_named_in(
            {name: CONFIG["method"][name] for name in CONFIG["sweep"]["methods"]}
        ),
    output:
        report(
            f"results/{NAME}/config.yaml", caption="captions/provenance.rst", category="Provenance"
        ),
    log:
        f"logs/check_config/{NAME}.log",
    benchmark:
        f"logs/check_config/{NAME}.tsv"
    priority: 1
    localrule: True
    conda:
        "envs/stages.yml"
    shell:
        "python -m wlmc.pipeline check_config --sweep {input.sweep} --resolved {output} 2> {log}"


rule provenance:
    """Record the commit, the data, and the versions and device behind each artefact."""
    input:
        sweep=rules.describe.output,
        data=if_datasets(rules.collect.output.data)
        + if_known_truth(rules.collect.output.data)
        + if_annotators(rules.annotator_tables.output.data)
        + REAL_DATA,
        records=records,
        code=code("pipeline/stages/provenance.py") + REPORTING,
    output:
        report(
            f"results/{NAME}/provenance.json",
            caption="captions/provenance.rst",
            category="Provenance",
        ),
    log:
        f"logs/provenance/{NAME}.log",
    benchmark:
        f"logs/provenance/{NAME}.tsv"
    conda:
        "envs/stages.yml"
    params:
        config=as_json(root=os.path.relpath(ROOT), snakemake=snakemake.__version__),
    message:
        "Recording what made the results"
    shell:
        "python -m wlmc.pipeline provenance --sweep {input.sweep} --data {input.data}"
        " --output {output} --config {params.config:q} 2> {log}"
