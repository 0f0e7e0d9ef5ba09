"""What all services share: the log, the loop, messages, settings and metrics."""
