"""Maximum likelihood: where to start, the solvers, and the limit under separation."""
