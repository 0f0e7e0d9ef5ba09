"""The HTTP API, dictionary downloads and the review console."""
