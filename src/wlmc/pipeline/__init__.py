"""The reproduction: `planning` reads the config, and each rule of rules/ runs one of `stages`."""
