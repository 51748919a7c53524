"""Linear algebra and maximisation. Nothing here knows of models or of data."""
