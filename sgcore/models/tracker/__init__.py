"""The `default` preset: a multi-Bernoulli filter whose tracks are Gaussian sums. docs/model.md has its equations.

Arrays here have their batch axes first, for matrix products. The letters that give their shapes are K tracks,
H hypotheses, D detections, M modes of motion and r shared factors. An axis of length 2 is position, then rotation.
"""
