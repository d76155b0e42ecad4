rule download:
    """Fetch a data set and verify its checksum."""
    output:
        record_of("download"),
    log:
        "logs/download/{key}.log",
    localrule: True
    params:
        job=job_of("download"),
    run:
        run_job(params.job, log[0], threads)


rule prepare:
    """Store a data set's inputs, groups and labels apart."""
    input:
        inputs_of("prepare"),
    output:
        record_of("prepare"),
    log:
        "logs/prepare/{key}.log",
    params:
        job=job_of("prepare"),
    run:
        run_job(params.job, log[0], threads)


rule teach:
    """Give each row a confidence, for the regimes that need one."""
    input:
        inputs_of("teach"),
    output:
        record_of("teach"),
    log:
        "logs/teach/{key}.log",
    params:
        job=job_of("teach"),
    run:
        run_job(params.job, log[0], threads)


rule weak_labels:
    """Draw each split's weak view."""
    input:
        inputs_of("weak_labels"),
    output:
        record_of("weak_labels"),
    log:
        "logs/weak_labels/{key}.log",
    params:
        job=job_of("weak_labels"),
    run:
        run_job(params.job, log[0], threads)
