"""Exact n-gram counts in bounded memory."""
