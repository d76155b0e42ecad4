"""Correctors: fit on weak labels, then predict better scores."""
