"""Cuts each document with the newest vocabulary."""
