"""Finding words without labels, and saying how their use changes."""
