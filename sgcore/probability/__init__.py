"""Tools of probability that know no model: Gaussians, scales and data association."""
