"""Finding personal details and rewriting text without them."""
