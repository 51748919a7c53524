"""Cutting long work into slices, so that its temporary arrays stay small."""

CACHED_CELLS = 80_000  # fits times rows: what stays in the cache when many fits share a pass


def slices(count: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]


def row_chunks(rows: int, width: int, cells: int = 1 << 16, fewest: int = 1024) -> list[slice]:
    """Slices for a dense array of that width. By default it stays in the cache."""
    return slices(rows, max(cells // max(width, 1), fewest))
