"""The command line: tables in, verdicts and reports out."""
