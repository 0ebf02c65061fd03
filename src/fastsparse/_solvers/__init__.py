"""From a checked problem to certified solutions, in float64 throughout."""
