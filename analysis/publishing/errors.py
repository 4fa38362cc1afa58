"""The error of a run that was asked for correctly, and failed."""


class BuildError(RuntimeError):
    """A notebook or the rendering failed. The message says where, and needs no traceback."""
