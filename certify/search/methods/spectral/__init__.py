"""The method `spectral`."""
