"""Rotations, poses, shapes, contacts and cameras."""
