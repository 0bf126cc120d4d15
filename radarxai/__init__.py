"""How neural networks see radar: the package behind the book."""


class InputError(ValueError):
    """A file or option from the reader cannot be used. The message names it and says why."""
