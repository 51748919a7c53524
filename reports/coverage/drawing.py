"""Data whose rows are alike within clusters, while the model for one row holds exactly."""

import numpy as np
from scipy.special import ndtr


def alike(rng: np.random.Generator, clusters: np.ndarray, correlation: float) -> np.ndarray:
    """Standard normal values with this correlation within each cluster."""
    shared = rng.normal(size=clusters.max() + 1)[clusters]
    return np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * rng.normal(size=len(clusters))


def chances(rng: np.random.Generator, clusters: np.ndarray) -> np.ndarray:
    """Uniform values, so `chances < risk` is an outcome with that risk."""
    return ndtr(alike(rng, clusters, 0.2))


def uneven_clusters(rng: np.random.Generator, count: int) -> np.ndarray:
    """Each row's cluster, for clusters of 10 to 50 rows."""
    return np.repeat(np.arange(count), rng.integers(10, 51, count))


def with_intercept(*columns: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(columns[0])), *columns])
