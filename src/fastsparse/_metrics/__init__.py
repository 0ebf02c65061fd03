"""Measures of predictions, for cross-validation and for `score`."""
