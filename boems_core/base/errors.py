"""The errors that the core raises on purpose."""


class InputError(ValueError):
    """Something the user can mend. The message names the cause and the cure, and is shown as it is.

    >>> from boems_core import InputError, search_kernels
    >>> try:
    ...     search_kernels(range(20), range(20), bugdet=5)
    ... except InputError as error:
    ...     print(error)
    There is no setting 'bugdet'. Did you mean 'budget'?
    """


class MissingPlugin(InputError):
    """A run file needs a kernel or a strategy that this process was not given."""


class NumericalError(ArithmeticError):
    """A covariance matrix could not be factorized, or a result is not finite."""
