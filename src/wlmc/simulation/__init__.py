"""Weak labels drawn from known ones, and worlds where the true probabilities are known."""
