"""Keeps the window of recent blocks, and publishes its vocabulary."""
