"""Passes over X, and arithmetic on the columns of a working set."""
