"""How often intervals cover the truth, by simulation. Run it with `tox -e coverage`.

To add cases, put a file in `cases/` with a list `CASES` of `Case`. The runner finds it.
"""
