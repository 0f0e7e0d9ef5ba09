"""Tags and redacts each document."""
