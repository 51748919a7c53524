"""Tables as grids of text, which the writers turn into each format."""
