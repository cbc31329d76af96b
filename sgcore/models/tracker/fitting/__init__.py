"""Fitting the `default` preset to one detector. docs/fit.md has the method.

The filter learns the size of its noise as it runs, so a fit is left with what no single scene shows: the biases that
recur from scene to scene. Each is shrunk towards its default, and kept only if it predicts scenes that were left out.
"""
