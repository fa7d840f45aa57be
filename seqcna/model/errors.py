"""The two ways in which a request can be refused."""


class InputError(ValueError):
    """Bad data. The message names the file, the cause and the remedy. The CLI exits with 1."""


class UsageError(ValueError):
    """Options that make no sense, whatever the data. The CLI exits with 2."""
