"""Arithmetic and linear algebra with proved bounds."""
