"""A refusal as one sentence for the page."""

from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from scenescope.errors import sentence


def as_text(words: str) -> str:
    """A file's name may be any bytes, and a request any escapes; JSON holds only text."""
    return words.encode(errors="replace").decode()


def describe(error: Exception) -> str:
    if isinstance(error, ValidationError | RequestValidationError):
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc'])) or 'The request'}: {first['msg']}."
    return sentence(error) if isinstance(error, OSError) else str(error)
