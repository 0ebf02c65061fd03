"""Choosing a working set's columns, and proving that the others stay at zero."""
