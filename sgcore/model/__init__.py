"""Priors, dynamics, detector models and their settings."""
