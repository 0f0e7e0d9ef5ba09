"""The streaming services and the command line."""
