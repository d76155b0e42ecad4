"""The reproduction: `planning` turns the config into jobs, and each job runs one of `stages`."""
