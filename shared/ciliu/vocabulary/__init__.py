"""Word lists: their entries, the base dictionary, and the formats that other tools read."""
