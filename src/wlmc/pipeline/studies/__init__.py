"""Studies on a synthetic population, where every true value is known. Each returns one table."""
