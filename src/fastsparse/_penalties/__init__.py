"""The penalties, a file for each. `penalty.py` says what one must supply."""
