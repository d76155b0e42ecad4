"""From Hydra's config to Snakemake's jobs. Nothing heavy is imported, so that planning is quick."""
