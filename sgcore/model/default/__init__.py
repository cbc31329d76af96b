"""The model for real detectors; docs/model.md states it. Arrays here are particle-first, as `matmul` wants them."""
