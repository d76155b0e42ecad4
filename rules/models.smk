rule embed:
    """Compute a frozen backbone's features."""
    input:
        inputs_of("embed"),
    output:
        record_of("embed"),
    log:
        "logs/embed/{key}.log",
    threads: 8
    resources:
        gpu=GPUS,
    params:
        job=job_of("embed"),
    run:
        run_job(params.job, log[0], threads)


rule train:
    """Fit a base model, or a head on frozen features."""
    input:
        inputs_of("train"),
    output:
        record_of("train"),
    log:
        "logs/train/{key}.log",
    params:
        job=job_of("train"),
    run:
        run_job(params.job, log[0], threads)


rule finetune:
    """Train every layer of a pretrained backbone."""
    input:
        inputs_of("finetune"),
    output:
        record_of("finetune"),
    log:
        "logs/finetune/{key}.log",
    threads: 8
    resources:
        gpu=GPUS,
    params:
        job=job_of("finetune"),
    run:
        run_job(params.job, log[0], threads)
