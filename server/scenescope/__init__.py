"""Scenescope: particle filters over 3D scene graphs, and the tools to see inside them."""
