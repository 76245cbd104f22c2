"""The errors under their public name."""

from homolog.core.errors import HomologError, InputError, LimitError, OptionError, WeightsError

__all__ = ["HomologError", "InputError", "LimitError", "OptionError", "WeightsError"]
