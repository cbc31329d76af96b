"""Scoring the filter, beside its detector, against the ground truth of many scenes. docs/evaluate.md is the manual."""
