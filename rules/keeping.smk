# What took hours to compute, or needs labels that may not be bundled, is kept for later runs.


rule keep_network:
    """Copy what a fine-tuning job wrote to the results."""
    input:
        "data/prepared/media/{media}/{network}/seed{seed}/{file}",
    output:
        f"results/{NAME}/networks/{{media}}/{{network}}/seed{{seed}}/{{file}}",
    log:
        f"logs/keep_network/{NAME}/{{media}}/{{network}}/seed{{seed}}/{{file}}.log",
    localrule: True
    run:
        shutil.copyfile(input[0], output[0])


rule keep_head:
    """Copy a frozen head's scores to the results."""
    input:
        scores="data/interim/{dataset}/{backbone}/scores.parquet",
        code=code("pipeline/stages/keep_head.py"),
    output:
        f"results/{NAME}/heads/{{dataset}}/{{backbone}}/scores.parquet",
    log:
        f"logs/keep_head/{NAME}/{{dataset}}/{{backbone}}.log",
    localrule: True
    conda:
        "envs/stages.yml"
    shell:
        "python -m wlmc.pipeline keep_head --scores {input.scores} --kept {output} 2> {log}"


TO_KEEP = {
    in_project(KEPT.format(kept=cell.wildcards["to_keep"])): estimates_of(cell)
    for cell in CELLS
    if cell.wildcards.get("to_keep")
}


rule keep_estimates:
    """Only when asked for: replace the committed estimates that a run without labels redraws."""
    input:
        list(TO_KEEP.values()),
    log:
        f"logs/keep_estimates/{NAME}.log",
    localrule: True
    conda:
        "envs/stages.yml"
    params:
        kept=list(TO_KEEP),
        config=as_json(root=os.path.relpath(ROOT)),
    shell:
        "python -m wlmc.pipeline keep_estimates --estimates {input} --kept {params.kept:q}"
        " --config {params.config:q} 2> {log}"
