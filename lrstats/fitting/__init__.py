"""From a sample to an estimate: conditioning, solvers, separation and covariance."""
