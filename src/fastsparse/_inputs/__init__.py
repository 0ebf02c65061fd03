"""The one place where what comes in is checked and named."""
