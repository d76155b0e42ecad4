"""The base models that scikit-learn does not have, and the features that all of them read."""
