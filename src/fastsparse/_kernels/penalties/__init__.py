"""A file for each penalty. `penalty.pyx` says what one must supply."""
