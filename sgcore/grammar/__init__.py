"""A probabilistic grammar of rooms (Liu et al., 2014): `learning.learn` makes one, and `parsing.parse` applies it."""
