"""Coordinate descent, Newton steps, screening and the certificate, for any loss and penalty."""
