"""Each figure is a function that draws computed results on a blank `Figure`."""
