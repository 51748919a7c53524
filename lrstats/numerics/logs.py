"""A sum of logarithms, with few logarithms."""

import numpy as np


def log_of_product(factors: np.ndarray, most: int) -> np.ndarray:
    """Over the first axis, with one logarithm for as many as `most` can be multiplied safely."""
    if most >= len(factors):
        return np.asarray(np.log(factors.prod(axis=0)))
    fold = max(most, 1)
    whole = len(factors) - len(factors) % fold
    products = factors[:whole].reshape(fold, -1, *factors.shape[1:]).prod(axis=0)
    return np.asarray(np.log(products).sum(axis=0) + np.log(factors[whole:].prod(axis=0)))
