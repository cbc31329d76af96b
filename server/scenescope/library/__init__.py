"""The Python API, which `scenescope` exposes and the commands call."""
