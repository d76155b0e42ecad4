"""Where is the model wrong? Search raw features on some rows, and confirm on the others."""
