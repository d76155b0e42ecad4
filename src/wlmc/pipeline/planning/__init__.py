"""From Hydra's config to the rules' wildcards and params. Nothing heavy is imported."""
