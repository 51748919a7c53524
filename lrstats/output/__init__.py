"""What users hand to others: summaries, tables, plots and reports."""
