"""The one kind of error that is the user's to mend."""


class UserError(Exception):
    """Shown as its message alone, which names the file, the line or key, and the cure."""
