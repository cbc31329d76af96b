"""Runs, in two tiers.

The record (`record`, `recorder`) is durable and holds what is displayed: it serves seeks, exports and later releases.
Checkpoints (`stepper`) live in memory and are disposable: they serve replay, stage by stage.
"""
