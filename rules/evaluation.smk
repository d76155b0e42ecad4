rule correct:
    """Fit and apply every method."""
    input:
        inputs_of("correct"),
    output:
        record_of("correct"),
    log:
        "logs/correct/{key}.log",
    params:
        job=job_of("correct"),
    run:
        run_job(params.job, log[0], threads)


rule estimate:
    """Compute the oracle and weak estimates."""
    input:
        inputs_of("estimate"),
    output:
        record_of("estimate"),
    log:
        "logs/estimate/{key}.log",
    params:
        job=job_of("estimate"),
    run:
        run_job(params.job, log[0], threads)


rule collect:
    """Gather a sweep's estimates."""
    input:
        inputs_of("collect"),
    output:
        record_of("collect"),
    log:
        "logs/collect/{key}.log",
    params:
        job=job_of("collect"),
    run:
        run_job(params.job, log[0], threads)


rule simulate:
    """Run a study on a synthetic population."""
    output:
        record_of("simulate"),
    log:
        "logs/simulate/{key}.log",
    params:
        job=job_of("simulate"),
    run:
        run_job(params.job, log[0], threads)
