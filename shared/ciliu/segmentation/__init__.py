"""Cutting text along the likeliest path through a dictionary."""
