"""Learning settings from data, and measuring how well a model does."""
