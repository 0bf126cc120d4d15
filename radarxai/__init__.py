"""How neural networks see radar: the package behind the book."""


class InputError(ValueError):
    """A file or option from the reader cannot be used. The message names it and says why."""


class BuildError(RuntimeError):
    """The book could not be built. The message says where and why."""
