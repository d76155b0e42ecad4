"""Every feature's time and peak memory, beside a peer or a floor."""
