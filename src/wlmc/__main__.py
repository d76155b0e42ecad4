"""So that `python -m wlmc` is the command."""

from wlmc.cli.main import main

main(prog_name="wlmc")
