"""A file for each loss. `loss.pyx` says what one must supply."""
