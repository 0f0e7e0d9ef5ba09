"""A character language model, for measuring how surprising a text is."""
