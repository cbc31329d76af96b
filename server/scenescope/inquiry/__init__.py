"""Questions about a run: what was believed at any point, why, and what went wrong."""

from scenescope.inquiry.session import Inquiry
from scenescope.inquiry.travel import At

__all__ = ["At", "Inquiry"]
