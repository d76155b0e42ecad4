# {model} is a backbone, with the way it was trained if that is not the plain one.
SCORES = "data/interim/{dataset}/{model}/scores.parquet"
REFERENCE = "data/interim/{dataset}/{reference}/scores.parquet"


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


rule stored:
    """Take a stored backbone's scores."""
    input:
        stored=lambda wildcards: in_project(cells_with(wildcards)[0].slices["stored"]["file"]),
        labels=in_sweep(*LABELS),
        splits=rules.split.output.splits,
        code=code("pipeline/stages/stored.py") + BASICS,
    output:
        scores="data/interim/{dataset}/{backbone}.stored/scores.parquet",
        record="data/interim/{dataset}/{backbone}.stored/scores.json",
    log:
        "logs/stored/{dataset}/{backbone}.log",
    benchmark:
        "logs/stored/{dataset}/{backbone}.tsv"
    conda:
        "envs/stages.yml"
    params:
        config=slice_of("stored"),
    shell:
        "python -m wlmc.pipeline stored --stored {input.stored:q} --labels {input.labels}"
        " --splits {input.splits} --scores {output.scores} --record {output.record}"
        " --config {params.config:q} 2> {log}"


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
        views="data/interim/{dataset}/weak_labels/{regime}.pickle",
        splits=rules.split.output.splits,
        code=code("pipeline/stages/train_weakly.py") + FITTING,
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
        "python -m wlmc.pipeline train_weakly --features {input.features} --views {input.views}"
        " --splits {input.splits} --scores {output.scores} --record {output.record}"
        " --config {params.config:q} 2> {log}"


rule teach:
    """Give each row a confidence that knows this model's score, for the regimes that need one."""
    input:
        scores=SCORES,
        reference=in_sweep(REFERENCE),
        labels=in_sweep(*LABELS),
        splits=rules.split.output.splits,
        groups=rules.group.output.groups,
        code=code("pipeline/stages/teach.py") + TEACHING,
    output:
        confidence="data/interim/{dataset}/{model}/{teacher}/confidence.parquet",
        record="data/interim/{dataset}/{model}/{teacher}/confidence.json",
    log:
        "logs/teach/{dataset}/{model}/{teacher}.log",
    benchmark:
        "logs/teach/{dataset}/{model}/{teacher}.tsv"
    conda:
        "envs/stages.yml"
    params:
        config=slice_of("teach"),
    message:
        "Training the teacher of {wildcards.model} on {wildcards.dataset}"
    shell:
        "python -m wlmc.pipeline teach --scores {input.scores} --reference {input.reference}"
        " --labels {input.labels} --splits {input.splits} --groups {input.groups}"
        " --confidence {output.confidence} --record {output.record} --config {params.config:q}"
        " 2> {log}"
