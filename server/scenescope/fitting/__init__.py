"""Fitting a preset to a detector, and the annotations that stand in for ground truth. docs/fit.md is the manual."""
