"""Simulated tables: correlated numbers on different scales, and factors with rare levels."""

import numpy as np
import pandas as pd


def simulate(
    rows: int,
    numbers: int = 6,
    levels: tuple[int, ...] = (3, 10),
    base: float = -0.5,
    text: bool = False,
    seed: int = 0,
) -> pd.DataFrame:
    """The outcome `y`, numbers x0, x1, ... and factors f0, f1, ..."""
    rng = np.random.default_rng(seed)
    common, risk, columns = rng.normal(size=rows), np.full(rows, float(base)), {}
    for k in range(numbers):
        value = (common + 2 * rng.normal(size=rows)) / 5**0.5
        risk += value * rng.uniform(-1.5, 1.5) / numbers**0.5
        columns[f"x{k}"] = (value + 3) * 4.0 ** (k % 4)
    for k, count in enumerate(levels):
        codes = (count * rng.random(rows) ** 1.5).astype(int)
        risk += rng.uniform(-0.5, 0.5, count)[codes]
        factor = pd.Categorical.from_codes(codes, [f"group {each:04}" for each in range(count)])
        columns[f"f{k}"] = factor.astype(str) if text else factor
    return pd.DataFrame({"y": (risk + rng.logistic(size=rows) > 0).astype(int), **columns})


def additive(data: pd.DataFrame, outcome: str = "y") -> str:
    return f"{outcome} ~ " + " + ".join(
        name for name in data if name[0] in "xf" and name[1:].isdigit()
    )


def with_design(data: pd.DataFrame, classes: int = 4, set_size: int = 5) -> pd.DataFrame:
    """With an ordered `grade`, matched `set`s, survey columns and counts."""
    rng, rows = np.random.default_rng(1), len(data)
    latent = data["y"] + data["x0"] + rng.logistic(size=rows)
    unit = rng.integers(max(rows // 100, 20), size=rows)
    return data.assign(
        grade=pd.qcut(latent, classes, labels=False),
        set=np.arange(rows) // set_size,
        unit=unit,
        stratum=unit // 10,
        weight=rng.uniform(1, 9, rows),
        copies=rng.integers(1, 5, rows),
    )


def with_group_effects(data: pd.DataFrame) -> pd.DataFrame:
    """Some outcomes become those of their set, or of their unit."""
    rng, y = np.random.default_rng(3), data["y"]
    for group in ("set", "unit"):
        y = y.mask(rng.random(len(data)) < 0.3, y.groupby(data[group]).transform("first"))
    return data.assign(y=y)
