"""The one kind of error that is the user's to mend, and the system's errors in the same form."""

import errno


class UserError(Exception):
    """Shown as its message alone, which names the file, the line or key, and the cure."""


class Notice(UserWarning):
    """A warning for the user, which the command line shows as its message alone."""


def sentence(error: UserError | OSError) -> str:
    if isinstance(error, UserError) or not error.strerror:
        return str(error)
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    what = "The disk is full. What was saved before is kept: free some space, and try again" if is_full else None
    return f"{f'{error.filename}: ' if error.filename else ''}{what or error.strerror}."
