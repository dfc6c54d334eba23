"""The one error that front ends show without a traceback."""


class LensError(Exception):
    """A failure whose message names its cause and, where there is one, the way out."""
