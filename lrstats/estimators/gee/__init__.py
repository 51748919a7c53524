"""Liang and Zeger's generalised estimating equations, for a binary outcome in clusters."""
