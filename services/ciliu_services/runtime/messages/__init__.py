"""What travels on each topic. Internal messages carry a format version."""
