"""Readers of each data set's files, and the one form that the later stages see."""
