"""The mathematics of scene graphs, on NumPy and SciPy: no files, no web, no drawing.

Units are metres, radians and seconds. Cameras are OpenCV's (x right, y down, z forward).
Arrays are component-first: positions are (3, ...), quaternions (4, ...) in wxyz order, and a
population of scene graphs is (..., objects, particles). An object's pose is that of its box's centre.
"""
