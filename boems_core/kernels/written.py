"""What stands for kernel text wherever that is taken."""

from boems_core.base.errors import InputError


class Written:
    """Its `str` is kernel text, in the user's units."""


def text_of(given: object, what: str = "The kernel") -> str:
    if not isinstance(given, str | Written):
        raise InputError(f'{what} must be text, such as "LIN*PER + SE", or an object, such as LIN() * PER() + SE().')
    return str(given)
