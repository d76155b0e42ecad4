from command_fixtures import flags, table, wlmc_command  # noqa: F401
