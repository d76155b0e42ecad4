# Snakemake reads this on every run. With it, a run that was killed resumes unasked.
rerun-incomplete: true
nolock: true # rules/common.smk takes a lock that cannot be left behind.
scheduler: greedy
force-use-threads: true # Each job forks its own process, far faster than Snakemake starts one.
resources:
  gpu: 1
