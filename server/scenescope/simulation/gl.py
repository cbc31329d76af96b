"""Loads pyrender 0.1.45 for rendering off screen, with the repairs that it and its pinned PyOpenGL need today."""

import ctypes
import ctypes.util
import os
import sys
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from scenescope.errors import UserError

NO_GL = (
    "Rendering needs OSMesa or EGL. Install the package libosmesa6 (Debian, Ubuntu) or mesa-compat-libOSMesa "
    "(Fedora), or simulate with --no-images."
)
_LIBRARIES = {"osmesa": "OSMesa", "egl": "EGL"}  # OSMesa first: it needs no device


def platform() -> str | None:
    found = (name for name, library in _LIBRARIES.items() if ctypes.util.find_library(library))
    return os.environ.get("PYOPENGL_PLATFORM") or next(found, None)


@cache
def load_pyrender() -> Any:
    if (name := platform()) is None:
        raise UserError(NO_GL)
    os.environ["PYOPENGL_PLATFORM"] = name
    vars(np).setdefault("infty", np.inf)
    viewer = sys.modules.setdefault("pyrender.viewer", ModuleType("pyrender.viewer"))  # it would open a display
    vars(viewer).setdefault("Viewer", None)
    try:
        from OpenGL.plugins import FormatHandler

        # Python 3.12 moved the type of ctypes.byref() to another module.
        FormatHandler("byref", "OpenGL.arrays.ctypesparameters.CtypesParameterHandler", ["_ctypes.CArgObject"])
        if name == "osmesa":
            _complete_osmesa()
        import pyrender
    except (ImportError, OSError, AttributeError) as error:
        raise UserError(f"{NO_GL} ({error})") from None
    return pyrender


def _complete_osmesa() -> None:
    """PyOpenGL 3.1.0 cannot ask OSMesa for a core profile, nor use its context as a key."""
    from OpenGL import arrays, osmesa
    from OpenGL import platform as binding

    if hasattr(osmesa, "OSMesaCreateContextAttribs"):
        return
    library = binding.PLATFORM.GL
    signature = ctypes.CFUNCTYPE(osmesa.OSMesaContext, arrays.GLintArray, ctypes.c_void_p)
    vars(osmesa).update(
        OSMesaCreateContextAttribs=signature(("OSMesaCreateContextAttribs", library)),
        OSMESA_DEPTH_BITS=0x30,
        OSMESA_PROFILE=0x33,
        OSMESA_CORE_PROFILE=0x34,
        OSMESA_CONTEXT_MAJOR_VERSION=0x36,
        OSMESA_CONTEXT_MINOR_VERSION=0x37,
    )
    current = ctypes.CFUNCTYPE(ctypes.c_void_p)(("OSMesaGetCurrentContext", library))
    binding.GetCurrentContext = binding.PLATFORM.GetCurrentContext = current
