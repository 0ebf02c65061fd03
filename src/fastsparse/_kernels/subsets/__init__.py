"""The search for best subsets, and branch and bound."""
