"""A refusal as one sentence for the page."""

from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError


def describe(error: Exception) -> str:
    if isinstance(error, ValidationError | RequestValidationError):
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc'])) or 'The request'}: {first['msg']}."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error)
