"""Random effects: eta = Xb + ZLu, with u standard normal and L triangular."""
