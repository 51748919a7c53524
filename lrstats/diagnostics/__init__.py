"""Checks of a fitted model, one a file."""
