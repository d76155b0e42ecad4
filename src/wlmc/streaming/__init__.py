"""Where rows come from: memory, a sequence of batches, or an engine's workers."""
