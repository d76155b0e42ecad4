"""From a sweep's estimates to its tables and its verdicts."""
