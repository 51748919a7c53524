"""From a sample and a family to an estimate. One estimator a file or folder."""
