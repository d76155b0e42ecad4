rule tables:
    """Write runs.csv, and each table as CSV, Markdown and LaTeX."""
    input:
        inputs_of("tables"),
    output:
        f"{RESULTS}/runs.csv",
        expand(
            f"{RESULTS}/{{table}}.{{format}}",
            table=["data", "base_models", "summary", *(f"table_{name}" for name in plan.datasets)],
            format=["csv", "md", "tex"],
        ),
    log:
        f"logs/tables/{plan.name}.log",
    params:
        job=job_of("tables"),
    run:
        run_job(params.job, log[0], threads)


rule estimation_figure:
    """Draw Figure 1."""
    input:
        inputs_of("estimation_figure"),
    output:
        both_formats("figure1", "figure1", "Estimation"),
    log:
        f"logs/estimation_figure/{plan.name}.log",
    params:
        job=job_of("estimation_figure"),
    run:
        run_job(params.job, log[0], threads)


rule correction_figures:
    """Draw Figures 2 to 6 for one data set."""
    input:
        inputs_of("correction_figures"),
    output:
        [both_formats(f"figure{n}_{{key}}", f"figure{n}", "Correction") for n in range(2, 7)],
    log:
        f"logs/correction_figures/{plan.name}-{{key}}.log",
    params:
        job=job_of("correction_figures"),
    run:
        run_job(params.job, log[0], threads)


rule study_table:
    """Write a study's table."""
    input:
        inputs_of("study_table"),
    output:
        multiext(f"{RESULTS}/study_{{key}}", ".csv", ".md", ".tex"),
    log:
        f"logs/study_table/{plan.name}-{{key}}.log",
    params:
        job=job_of("study_table"),
    run:
        run_job(params.job, log[0], threads)


rule study_figure:
    """Draw a study's figure."""
    input:
        inputs_of("study_figure"),
    output:
        both_formats("study_{key}", "study", "Studies"),
    log:
        f"logs/study_figure/{plan.name}-{{key}}.log",
    params:
        job=job_of("study_figure"),
    run:
        run_job(params.job, log[0], threads)


rule claims:
    """Judge each of the paper's claims."""
    input:
        inputs_of("claims"),
    output:
        report(f"{RESULTS}/claims.md", caption="captions/claims.rst", category="Claims"),
    log:
        f"logs/claims/{plan.name}.log",
    params:
        job=job_of("claims"),
    run:
        run_job(params.job, log[0], threads)


rule provenance:
    """Record the config, the commit, the packages and the data."""
    input:
        inputs_of("provenance"),
    output:
        report(f"{RESULTS}/config.yaml", caption="captions/provenance.rst", category="Provenance"),
        report(
            f"{RESULTS}/provenance.json", caption="captions/provenance.rst", category="Provenance"
        ),
    log:
        f"logs/provenance/{plan.name}.log",
    params:
        job=job_of("provenance"),
    run:
        run_job(params.job, log[0], threads)
