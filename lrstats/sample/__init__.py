"""The rows that a model is fitted to: which they are, their outcome, weights and batches."""
