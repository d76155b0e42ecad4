"""Tables that need not fit in memory. An engine goes over the rows, and only sums come back."""
