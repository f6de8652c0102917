"""Why the store refuses a request that is well formed."""

from cgan.base.errors import InputError


class NotFoundError(InputError):
    pass


class ConflictError(InputError):
    """The request does not fit what is stored now."""


class ForbiddenError(InputError):
    pass
