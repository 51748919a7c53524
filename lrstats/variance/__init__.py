"""From an estimate to its uncertainty. One kind of standard error a file."""
