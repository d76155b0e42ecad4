# snakemake --workflow-profile profiles/slurm. docs/cluster.md says what to adapt.
executor: slurm
jobs: 100
latency-wait: 60
rerun-incomplete: true
nolock: true # rules/common.smk takes a lock that cannot be left behind.
force-use-threads: true
scheduler: greedy

# Memory in MB and time in minutes, sized for experiment=paper.
default-resources: {mem_mb: 2000, runtime: 10}
set-resources:
  prepare: {mem_mb: 16000, runtime: 60}
  embed: {mem_mb: 16000, runtime: 120, gpu: 1}
  finetune: {mem_mb: 16000, runtime: 1440, gpu: 1}
  teach: {mem_mb: 8000, runtime: 20}
  train: {mem_mb: 8000, runtime: 20}
  simulate: {mem_mb: 2000, runtime: 30}
set-threads: {embed: 8, finetune: 8}

# These take seconds, so several share one submission.
groups:
  weak_labels: labels
  correct: evaluation
  estimate: evaluation
  tables: outputs
  claims: outputs
  provenance: outputs
  estimation_figure: outputs
  correction_figures: outputs
  study_table: outputs
  study_figure: outputs
group-components: {labels: 8, evaluation: 8, outputs: 8}
