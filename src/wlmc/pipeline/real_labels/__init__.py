"""Tables that have both cheap labels and true ones. No label here is simulated."""
