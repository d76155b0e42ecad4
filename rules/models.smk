wildcard_constraints:
    backbone=r"[\w-]+",
    seed=r"\d+",


rule embed:
    """Compute a frozen backbone's features."""
    input:
        inputs=rules.prepare_media.output.inputs,
        code=code("pipeline/stages/embed.py") + ENCODING,
    output:
        features="data/prepared/media/{media}/{encoder}/features.parquet",
        record="data/prepared/media/{media}/{encoder}/features.json",
    log:
        "logs/embed/{media}/{encoder}.log",
    benchmark:
        "logs/embed/{media}/{encoder}.tsv"
    conda:
        "envs/stages.yml"
    threads: 8
    params:
        config=slice_of("embed"),
    shell:
        "python -m wlmc.pipeline embed --inputs {input.inputs} --features {output.features}"
        " --record {output.record} --config {params.config:q} 2> {log}"


rule finetune:
    """Train every layer of a pretrained backbone, for one seed."""
    input:
        inputs=rules.prepare_media.output.inputs,
        labels=rules.prepare_media.output.labels,
        code=FINETUNING,
    output:
        scores="data/prepared/media/{media}/{network}/seed{seed}/scores.parquet",
        losses="data/prepared/media/{media}/{network}/seed{seed}/losses.csv",
        record="data/prepared/media/{media}/{network}/seed{seed}/scores.json",
    log:
        "logs/finetune/{media}/{network}/seed{seed}.log",
    benchmark:
        "logs/finetune/{media}/{network}/seed{seed}.tsv"
    conda:
        "envs/stages.yml"
    threads: 8
    params:
        config=finetune_settings,
    shell:
        "python -m wlmc.pipeline finetune --inputs {input.inputs} --labels {input.labels}"
        " --sources {input.code:q} --scores {output.scores} --losses {output.losses}"
        " --record {output.record} --config {params.config:q} 2> {log}"


rule keep_network:
    """Copy what a fine-tuning job wrote to the results, since it took hours."""
    input:
        "data/prepared/media/{media}/{network}/seed{seed}/{file}",
    output:
        f"results/{NAME}/networks/{{media}}/{{network}}/seed{{seed}}/{{file}}",
    log:
        f"logs/keep_network/{NAME}/{{media}}/{{network}}/seed{{seed}}/{{file}}.log",
    localrule: True
    run:
        shutil.copyfile(input[0], output[0])


rule join_seeds:
    """Put a fine-tuned model's scores for each seed side by side."""
    input:
        networks=networks,
        code=code("pipeline/stages/join_seeds.py") + BASICS,
    output:
        scores="data/interim/{dataset}/{backbone}.finetuned/scores.parquet",
        record="data/interim/{dataset}/{backbone}.finetuned/scores.json",
    log:
        "logs/join_seeds/{dataset}/{backbone}.log",
    benchmark:
        "logs/join_seeds/{dataset}/{backbone}.tsv"
    conda:
        "envs/stages.yml"
    params:
        config=lambda wildcards: json.dumps({"seeds": seeds_of_model(cells_with(wildcards)[0])}),
    shell:
        "python -m wlmc.pipeline join_seeds --networks {input.networks} --scores {output.scores}"
        " --record {output.record} --config {params.config:q} 2> {log}"


rule train:
    """Fit a base model, or a head on frozen features, and score every row."""
    input:
        features=in_sweep(rules.prepare_table.output.features, rules.embed.output.features),
        labels=in_sweep(*LABELS),
        splits=rules.split.output.splits,
        code=code("pipeline/stages/train.py") + FITTING,
        model=targets_of("train"),
    output:
        scores="data/interim/{dataset}/{backbone}/scores.parquet",
        record="data/interim/{dataset}/{backbone}/scores.json",
    log:
        "logs/train/{dataset}/{backbone}.log",
    benchmark:
        "logs/train/{dataset}/{backbone}.tsv"
    conda:
        "envs/stages.yml"
    params:
        config=slice_of("train"),
    message:
        "Training {wildcards.backbone} on {wildcards.dataset}"
    shell:
        "python -m wlmc.pipeline train --features {input.features} --labels {input.labels}"
        " --splits {input.splits} --scores {output.scores} --record {output.record}"
        " --config {params.config:q} 2> {log}"


rule train_weakly:
    """The same, from one regime's weak labels and no clean one."""
    input:
        features=in_sweep(rules.prepare_table.output.features, rules.embed.output.features),
        views=rules.weak_labels.output.views,
        splits=rules.split.output.splits,
        code=code("pipeline/stages/train.py") + FITTING,
        model=targets_of("train"),
    output:
        scores="data/interim/{dataset}/{backbone}.weak-{regime}/scores.parquet",
        record="data/interim/{dataset}/{backbone}.weak-{regime}/scores.json",
    log:
        "logs/train_weakly/{dataset}/{backbone}/{regime}.log",
    benchmark:
        "logs/train_weakly/{dataset}/{backbone}/{regime}.tsv"
    conda:
        "envs/stages.yml"
    params:
        config=slice_of("train"),
    message:
        "Training {wildcards.backbone} on {wildcards.dataset}, from {wildcards.regime} labels"
    shell:
        "python -m wlmc.pipeline train --features {input.features} --views {input.views}"
        " --splits {input.splits} --scores {output.scores} --record {output.record}"
        " --config {params.config:q} 2> {log}"


rule teach:
    """Give each row a confidence, for the regimes that need one."""
    input:
        features=in_sweep(
            rules.prepare_table.output.features,
            "data/prepared/media/{media}/{teachers_encoder}/features.parquet",
        ),
        labels=in_sweep(*LABELS),
        splits=rules.split.output.splits,
        groups=rules.group.output.groups,
        code=code("pipeline/stages/teach.py", "pipeline/models/features.py") + BASICS,
        model=targets_of("teach"),
    output:
        confidence="data/interim/{dataset}/{teacher}/confidence.parquet",
        record="data/interim/{dataset}/{teacher}/confidence.json",
    log:
        "logs/teach/{dataset}/{teacher}.log",
    benchmark:
        "logs/teach/{dataset}/{teacher}.tsv"
    conda:
        "envs/stages.yml"
    params:
        config=slice_of("teach"),
    message:
        "Training the teacher on {wildcards.dataset}"
    shell:
        "python -m wlmc.pipeline teach --features {input.features} --labels {input.labels}"
        " --splits {input.splits} --groups {input.groups} --confidence {output.confidence}"
        " --record {output.record} --config {params.config:q} 2> {log}"
