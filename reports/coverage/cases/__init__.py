"""One family of cases a file. Each has a list `CASES`."""
