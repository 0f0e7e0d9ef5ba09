"""The one exception that means "the input or a setting is wrong"."""


class CiliuError(ValueError):
    """Its message is a single line for the user. It names a place and a cause, and quotes no text."""
