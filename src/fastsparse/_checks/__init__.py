"""Checks of values from any library, which know nothing of models."""
