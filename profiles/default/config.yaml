# Snakemake reads this on every run. With it, a run that was killed resumes unasked.
rerun-incomplete: true
nolock: true # rules/common.smk takes a lock that cannot be left behind.
show-failed-logs: true
scheduler: greedy
force-use-threads: true # Or each rule with `run:` would start a second Snakemake.

# These two use a GPU if there is one, so they take turns.
resources: {gpu: 1}
set-resources:
  embed: {gpu: 1}
  finetune: {gpu: 1}
  # These come first, and hold the GPU's turn so that no long job starts before the check ends.
  describe: {gpu: 1}
  check_config: {gpu: 1}
