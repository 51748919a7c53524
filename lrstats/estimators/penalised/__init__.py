"""Lasso, ridge and elastic net on whole terms, for every family."""
