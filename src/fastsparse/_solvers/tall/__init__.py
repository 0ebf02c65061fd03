"""Likelihoods on a tall X, whose folds share every pass over its rows."""
