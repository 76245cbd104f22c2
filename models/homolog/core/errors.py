"""Failures that a user can act on. Each has a stable code, and a message that says what to do."""


class HomologError(Exception):
    code = "error"


class InputError(HomologError, ValueError):
    """A file or object cannot be read, or cannot be matched as it is."""

    code = "invalid_input"


class LimitError(InputError):
    """The input is past a stated limit."""

    code = "limit_exceeded"


class OptionError(HomologError, ValueError):
    """An option is unknown, out of range, or does not apply to this kind of input."""

    code = "invalid_option"


class WeightsError(HomologError):
    """The trained weights are missing, damaged or made for another network."""

    code = "invalid_weights"
