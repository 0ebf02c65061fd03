"""What X is. Only this layer knows its dtype, its layout and whether it is sparse."""
