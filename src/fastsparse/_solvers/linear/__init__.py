"""Least squares and ridge, whose solutions are linear in y: factorisations, and Krylov methods."""
