"""A second, slower try for the fits that rounding kept from a proof."""
