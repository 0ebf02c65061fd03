"""Penalties on all of X's columns."""
