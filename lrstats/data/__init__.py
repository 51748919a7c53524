"""Any input, as columns of numbers or of coded labels."""
