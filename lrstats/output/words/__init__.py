"""What things are called and how they are told, alike in every table, plot and report."""
