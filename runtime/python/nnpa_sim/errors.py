"""The exceptions. Their messages name the node, tensor or setting at fault."""


class Error(Exception):
    """The base of the other three."""


class InvalidError(Error, ValueError):
    """A bad file, input or setting."""


class UnsupportedError(Error):
    """A valid model that cannot be run."""


class WriteError(Error, OSError):
    """A trace could not be written."""
