"""Folds and cross-validation, written once for every estimator."""
