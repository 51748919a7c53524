"""From the text of a formula to a `Design`, which turns columns into a matrix."""
