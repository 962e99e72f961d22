"""The errors that the core raises on purpose."""


class InputError(ValueError):
    """Something the user can mend. The message names the cause and the cure, and is shown as it is."""


class NumericalError(ArithmeticError):
    """A covariance matrix could not be factorized, or a result is not finite."""
