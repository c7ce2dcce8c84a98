"""The error that users are meant to read."""


class InputError(ValueError):
    """A problem that the user can mend. The message names the file or column, the cause and the remedy."""
